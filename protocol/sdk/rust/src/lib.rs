// SPDX-License-Identifier: Apache-2.0
//! Assertions and choices for a program that Hairspring tests, and the [`Sim`] trait for models.
//!
//! ```
//! # let balance = 40;
//! hairspring_sdk::always!(balance >= 0, "solvent", "the account is never overdrawn", balance);
//! if hairspring_sdk::buggify("disk full") {
//!     // return an error
//! }
//! ```
//!
//! An assertion takes an id and a message, which are constants, and up to four integers to show
//! with a failure. The condition is evaluated once, and the integers only if they are sent. Each
//! assertion is declared when the program starts, so that one that is never reached can be reported.
//!
//! Outside Hairspring assertions and choices have no effect.
#![warn(missing_docs)]

mod assertion;
mod choice;
mod event;
mod line;
mod session;
mod sim;

pub use assertion::{report, work};
pub use choice::{buggify, choose, Choice};
pub use event::{event, operation, ready, Stage};
pub use sim::{stable_id, ActionId, Sim};

/// What the macros expand to. Not part of the interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::assertion::Site;
    pub use crate::sim::model::{Model, Start};
}
