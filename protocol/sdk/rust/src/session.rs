// SPDX-License-Identifier: Apache-2.0
//! The connection to Hairspring, made once from the environment.

use std::env;
use std::ffi::OsString;
use std::fs::{File, OpenOptions};
use std::io::Write;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::Once;

use crate::assertion;
use crate::line::Line;

pub struct Session {
    channel: File,
    pub choices: Option<OsString>,
    pub seed: Option<u64>,
}

static IS_OFF: AtomicBool = AtomicBool::new(false);
static SESSION: AtomicPtr<Session> = AtomicPtr::new(ptr::null_mut());

/// `None` outside Hairspring.
#[inline]
pub fn session() -> Option<&'static Session> {
    if IS_OFF.load(Ordering::Relaxed) {
        None
    } else {
        start()
    }
}

fn start() -> Option<&'static Session> {
    static START: Once = Once::new();
    START.call_once(|| match Session::connect() {
        Some(session) => {
            SESSION.store(Box::into_raw(Box::new(session)), Ordering::Release);
            assertion::install_hooks();
        }
        None => IS_OFF.store(true, Ordering::Relaxed),
    });
    // SAFETY: it is null, or a box that is never changed or freed.
    unsafe { SESSION.load(Ordering::Acquire).as_ref() }
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

impl Session {
    fn connect() -> Option<Session> {
        let path = variable("HAIRSPRING_CHANNEL")?;
        if variable("HAIRSPRING_EVENTS").unwrap_or_default() == "off" {
            return None;
        }
        let seed = env::var("HAIRSPRING_SEED")
            .ok()
            .filter(|text| !text.starts_with('+'));
        Some(Session {
            channel: OpenOptions::new()
                .append(true)
                .create(true)
                .open(path)
                .ok()?,
            choices: variable("HAIRSPRING_CHOICES"),
            seed: seed.and_then(|text| text.parse().ok()),
        })
    }

    pub fn send(&self, line: Line) {
        let _ = (&self.channel).write_all(line.end().as_bytes());
    }
}
