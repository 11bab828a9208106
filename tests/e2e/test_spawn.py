# SPDX-License-Identifier: Apache-2.0
"""`spawn`: actors on loopback UDP, at ports that the kernel picks."""

import socket
import struct

import pytest
from actors import params, spawned, system

FREE = ["--addr", "127.0.0.1:0"]


@pytest.fixture
def client():
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.settimeout(30)
        yield udp


def ask(client, address, request):
    client.sendto(request, address)
    return client.recv(999)


def read_until(stream, text):
    line = next((line for line in stream if text in line), None)
    assert line, f"it ended without {text!r}"
    return line.strip()


@pytest.mark.parametrize("target", ["paxos", "abd-register"])
def test_the_checked_servers_serve_a_put_and_a_get(hs, client, target):
    with spawned(hs, 3, target, *FREE, *params(servers=3, clients=0)) as (process, servers):
        assert "outside the sandbox" in process.stderr.readline()
        client.sendto(b"Put(request 1, value \x1b[31m)", servers[0])
        assert "not a message" in process.stderr.readline()
        client.sendto(b"Decided(ballot 9.0, value 13, request 1 of 1)", servers[2])
        assert ask(client, servers[0], b"Put(request 1, value 42)\n") == b"PutOk(request 1)"
        assert ask(client, servers[2], b"Get(request 2)") == b"GetOk(request 2, value 42)"


def test_the_models_own_client_reads_what_it_wrote(hs):
    with spawned(hs, 4, "paxos", *FREE, *params(clients=1)) as (process, _):
        events = [process.stdout.readline().strip().removeprefix("client 3 records ") for _ in range(4)]
    assert events == ["invoke write 1", "ok nil", "invoke read", "ok 1"]


def test_timers_and_choices_run_and_saved_data_outlives_the_process(hs, client):
    model = system(
        hs,
        count=1,
        start="S = self->saved ? *(const int *)self->saved : 0; hs_actor_set_timer(self, 3, 1, 5);",
        timeout="hs_actor_choose(self, 0, (int64_t[]){100}, 1);",
        chosen="S += value;",
        receive="S += M; hs_actor_save(self, &S); tell(self, from, S);",
    )
    for total in (101, 202):
        with spawned(hs, 1, model, *FREE, "--storage-dir", "data", "--trace") as (process, (address,)):
            read_until(process.stdout, "peer 0 chooses 100")
            client.sendto(b"short", address)
            assert ask(client, address, struct.pack("i", 1)) == struct.pack("i", total)

    hs.write("data/0.saved", "other")
    assert "0.saved has 5 bytes" in hs.run("spawn", model, *FREE, "--storage-dir", "data", expect=2).stderr


def test_an_actor_that_runs_elsewhere_is_known_by_its_address(hs, client):
    model = system(hs, start="tell(self, 1, 7);", receive="tell(self, from, from);")
    addresses = f"127.0.0.1:0,127.0.0.1:{client.getsockname()[1]}"
    with spawned(hs, 1, model, "--addr", addresses, "--actors", 0) as (_, (address,)):
        assert client.recvfrom(99) == (struct.pack("i", 7), address)
        assert ask(client, address, struct.pack("i", 0)) == struct.pack("i", 1)


def test_what_cannot_be_spawned_is_refused(hs, client):
    hs.write("broken.c", "int x = ;")
    taken = f"127.0.0.1:{client.getsockname()[1]}"
    for args, complaint in [
        (["lock-lease", *FREE], "has no actors"),
        (["broken.c", *FREE], "broken.c does not compile"),
        (["paxos", *FREE, "--param", "servers=99"], "servers=1..7"),
        (["paxos", "--addr", "127.0.0.1"], "not an IPv4 address and port"),
        (["paxos", "--addr", "127.0.0.1:65535"], "go past the last"),
        (["paxos", "--addr", "127.0.0.1:0,127.0.0.1:0"], "2 addresses for 5 actors"),
        (["paxos", *FREE, "--actors", "5"], "from 0 to 4"),
        (["paxos", *FREE, "--actors", "0"], "its port cannot be 0"),
        (["single-copy-register", "--param", "clients=0", "--addr", taken], "Address already in use"),
    ]:
        assert complaint in hs.run("spawn", *args, expect=2).stderr
