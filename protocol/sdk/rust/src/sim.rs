// SPDX-License-Identifier: Apache-2.0
//! A state machine in Rust, as a `sim` target.

#[allow(missing_docs)]
pub mod model;

use std::fmt::Debug;

/// What a bundle records for an action.
pub type ActionId = u64;

/// A state machine for Hairspring to explore. [`export_sim!`](crate::export_sim) makes it a target.
///
/// The search copies states and returns to them in any order, so each method must depend only on
/// its arguments. A panic in one is a failure, with a trace.
pub trait Sim: Clone {
    /// Something that can happen next. Its `Debug` form is its label in a trace.
    type Action: Copy + Debug;

    /// Names the failure in reports and bundles.
    const INVARIANT: &'static str = "invariant";

    /// The actions that can happen in this state, always in the same order.
    fn enabled(&self) -> Vec<Self::Action>;

    /// Tells the actions of one state apart, and keeps its meaning when earlier steps are removed:
    /// "deliver message 7", not "deliver the third in the queue". See [`stable_id`].
    fn action_id(action: &Self::Action) -> ActionId;

    /// The state that follows an enabled action.
    fn apply(&self, action: Self::Action) -> Self;

    /// Equal for states that are alike enough to count as one situation. The search heads for
    /// signatures that it has not seen, so leave out clocks and counters that only grow.
    fn signature(&self) -> u64;

    /// Whether this state breaks the invariant.
    fn violated(&self) -> bool;

    /// One line about this state, for traces.
    fn describe(&self) -> String {
        String::new()
    }

    /// A hash of all that this state means, if it has one. Without it, states that were reached
    /// by different actions are never taken to be the same.
    fn fingerprint(&self) -> Option<u64> {
        None
    }
}

/// Makes an id or a signature from several numbers. It is `hs_id` of `<hairspring/model.h>`.
pub fn stable_id(parts: &[u64]) -> ActionId {
    fnv1a(parts.iter().flat_map(|part| part.to_le_bytes()))
}

pub fn fnv1a(bytes: impl Iterator<Item = u8>) -> u64 {
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    for byte in bytes {
        hash = (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    }
    hash
}

/// Makes this crate, built as a `cdylib`, a `sim` target: `export_sim!(Bank, Bank::new(100))`.
///
/// It takes a type that implements [`Sim`], and its first state, by default `Default::default()`.
#[macro_export]
macro_rules! export_sim {
    ($sim:ty $(,)?) => {
        $crate::export_sim!($sim, <$sim as ::core::default::Default>::default());
    };
    ($sim:ty, $first:expr $(,)?) => {
        const _: () = {
            struct HairspringStart;

            impl $crate::__private::Start for HairspringStart {
                type Sim = $sim;

                fn first() -> $sim {
                    $first
                }
            }

            #[export_name = "hairspring_model"]
            static MODEL: $crate::__private::Model =
                $crate::__private::Model::of::<HairspringStart>();
        };
    };
}
