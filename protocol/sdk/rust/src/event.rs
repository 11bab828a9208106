// SPDX-License-Identifier: Apache-2.0
//! Events whose order Hairspring keeps.

use crate::line::{Line, ID_BYTES};
use crate::session::session;

/// How far an operation has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// It is about to start.
    Invoke,
    /// It took effect.
    Ok,
    /// It had no effect.
    Fail,
    /// Its outcome is unknown.
    Info,
}

/// Adds a step to a failure's trace. `data` is JSON text.
pub fn event(name: &str, data: Option<&str>) {
    if let Some(session) = session() {
        session.send(
            Line::new("event")
                .text("name", name, ID_BYTES)
                .json("data", data),
        );
    }
}

/// Records a client's operation. `key` and `value` are JSON text.
pub fn operation(
    process: u64,
    stage: Stage,
    function: &str,
    key: Option<&str>,
    value: Option<&str>,
) {
    if let Some(session) = session() {
        let line = Line::new("op")
            .field("process", process)
            .text("type", &format!("{stage:?}").to_lowercase(), ID_BYTES)
            .text("f", function, ID_BYTES);
        session.send(line.json("key", key).json("value", value));
    }
}

/// Says that set-up is over.
pub fn ready() {
    if let Some(session) = session() {
        session.send(Line::new("ready"));
    }
}
