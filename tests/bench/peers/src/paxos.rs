// SPDX-License-Identifier: Apache-2.0
//! Single-decree Paxos on three servers, with Stateright's own clients, network and history.

use stateright::actor::register::{RegisterActor, RegisterMsg};
use stateright::actor::{model_peers, Actor, ActorModel, Id, Network, Out};
use stateright::semantics::{register::Register, LinearizabilityTester};
use stateright::Expectation;
use std::borrow::Cow;

const SERVERS: usize = 3;
const QUORUM: usize = SERVERS / 2 + 1;

type Ballot = (u32, Id);
type Proposal = (u64, Id, char);
type Vote = Option<(Ballot, Proposal)>;
type History = LinearizabilityTester<Id, Register<char>>;

#[derive(Clone, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Peer {
    Prepare(Ballot),
    Prepared(Ballot, Vote),
    Accept(Ballot, Proposal),
    Accepted(Ballot),
    Decided(Ballot, Proposal),
}

#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub struct State {
    ballot: Ballot,
    proposal: Option<Proposal>,
    promises: [Option<Vote>; SERVERS],
    accepts: [bool; SERVERS],
    vote: Vote,
    decided: bool,
}

#[derive(Clone)]
pub struct Server {
    peers: Vec<Id>,
}

impl Server {
    fn tell_peers(&self, out: &mut Out<Self>, message: Peer) {
        out.broadcast(&self.peers, &RegisterMsg::Internal(message));
    }

    fn on_peer(
        &self,
        id: Id,
        state: &mut Cow<State>,
        from: Id,
        message: Peer,
        out: &mut Out<Self>,
    ) {
        match message {
            Peer::Prepare(ballot) if ballot > state.ballot => {
                state.to_mut().ballot = ballot;
                out.send(
                    from,
                    RegisterMsg::Internal(Peer::Prepared(ballot, state.vote)),
                );
            }
            Peer::Prepared(ballot, vote) if ballot == state.ballot => {
                let state = state.to_mut();
                state.promises[usize::from(from)] = Some(vote);
                if state.promises.iter().flatten().count() == QUORUM {
                    let highest = state.promises.iter().flatten().flatten().max();
                    let proposal = highest.map(|vote| vote.1).or(state.proposal).unwrap();
                    state.proposal = Some(proposal);
                    state.vote = Some((ballot, proposal));
                    state.accepts[usize::from(id)] = true;
                    self.tell_peers(out, Peer::Accept(ballot, proposal));
                }
            }
            Peer::Accept(ballot, proposal) if ballot >= state.ballot => {
                let state = state.to_mut();
                state.ballot = ballot;
                state.vote = Some((ballot, proposal));
                out.send(from, RegisterMsg::Internal(Peer::Accepted(ballot)));
            }
            Peer::Accepted(ballot) if ballot == state.ballot => {
                let state = state.to_mut();
                state.accepts[usize::from(from)] = true;
                if state.accepts.iter().filter(|&&has| has).count() == QUORUM {
                    let proposal = state.proposal.unwrap();
                    state.decided = true;
                    self.tell_peers(out, Peer::Decided(ballot, proposal));
                    out.send(proposal.1, RegisterMsg::PutOk(proposal.0));
                }
            }
            Peer::Decided(ballot, proposal) => {
                let state = state.to_mut();
                state.ballot = ballot;
                state.vote = Some((ballot, proposal));
                state.decided = true;
            }
            _ => {}
        }
    }
}

impl Actor for Server {
    type Msg = RegisterMsg<u64, char, Peer>;
    type State = State;
    type Timer = ();
    type Random = ();
    type Storage = ();

    fn on_start(&self, _: Id, _: &Option<()>, _: &mut Out<Self>) -> State {
        State::default()
    }

    fn on_msg(
        &self,
        id: Id,
        state: &mut Cow<State>,
        from: Id,
        message: Self::Msg,
        out: &mut Out<Self>,
    ) {
        match message {
            RegisterMsg::Get(request) if state.decided => {
                out.send(from, RegisterMsg::GetOk(request, state.vote.unwrap().1 .2))
            }
            _ if state.decided => {}
            RegisterMsg::Put(request, value) if state.proposal.is_none() => {
                let state = state.to_mut();
                state.proposal = Some((request, from, value));
                state.ballot = (state.ballot.0 + 1, id);
                state.promises[usize::from(id)] = Some(state.vote);
                self.tell_peers(out, Peer::Prepare(state.ballot));
            }
            RegisterMsg::Internal(message) => self.on_peer(id, state, from, message, out),
            _ => {}
        }
    }
}

pub fn model(clients: usize) -> ActorModel<RegisterActor<Server>, (), History> {
    let server = |index| {
        RegisterActor::Server(Server {
            peers: model_peers(index, SERVERS),
        })
    };
    let client = |_| RegisterActor::Client {
        put_count: 1,
        server_count: SERVERS,
    };
    ActorModel::new((), History::new(Register(char::default())))
        .actors((0..SERVERS).map(server))
        .actors((0..clients).map(client))
        .init_network(Network::new_unordered_nonduplicating([]))
        .record_msg_out(RegisterMsg::record_invocations)
        .record_msg_in(RegisterMsg::record_returns)
        .property(Expectation::Always, "linearizable", |_, state| {
            state.history.serialized_history().is_some()
        })
        .property(Expectation::Sometimes, "a get finds a value", |_, state| {
            let mut envelopes = state.network.iter_deliverable();
            envelopes.any(|sent| matches!(sent.msg, RegisterMsg::GetOk(_, value) if *value != char::default()))
        })
}
