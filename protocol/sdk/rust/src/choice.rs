// SPDX-License-Identifier: Apache-2.0
//! Choices: asked of the engine where it answers, and otherwise drawn from the trial's seed.

use std::ffi::OsStr;
use std::fs::OpenOptions;
use std::io::{Read, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{process, str};

use crate::line::{cut, Line, ID_BYTES, MESSAGE_BYTES};
use crate::session::{session, Session};
use crate::sim::fnv1a;

const PERMILLE_DEFAULT: u16 = 250;
const REPLY_BYTES: usize = 32;

/// A number below `n`, which the search steers. Make 0 the plainest case: it is the default, and
/// shrinking moves towards it.
pub fn choose(n: usize) -> usize {
    Choice::named("choose").choose(n)
}

/// Whether to inject this fault now. The default is false.
pub fn buggify(id: &str) -> bool {
    Choice::named(id).buggify()
}

/// A request in full: `Choice::named("redeliver").key(order).permille(100).buggify()`.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Choice<'a> {
    id: &'a str,
    message: &'a str,
    key: Option<u64>,
    permille: Option<u16>,
}

impl<'a> Choice<'a> {
    /// The id names it in reports.
    pub fn named(id: &'a str) -> Self {
        Choice {
            id,
            message: "",
            key: None,
            permille: None,
        }
    }

    /// Keeps the choice with its subject, such as a message, when shrinking removes earlier ones.
    /// The top bit is not used.
    pub fn key(mut self, key: u64) -> Self {
        self.key = Some(key & (u64::MAX >> 1));
        self
    }

    /// Says what a reply other than the default means.
    pub fn message(mut self, message: &'a str) -> Self {
        self.message = message;
        self
    }

    /// How often a fault happens in a trial that enables it, from 0 to 1000.
    pub fn permille(mut self, permille: u16) -> Self {
        self.permille = Some(permille);
        self
    }

    /// As [`choose`].
    pub fn choose(self, n: usize) -> usize {
        match session().filter(|_| n >= 2) {
            Some(Session {
                choices: Some(path),
                ..
            }) => {
                let request = Line::new("choose").text("id", self.id, ID_BYTES);
                let reply = self.ask(path, request.field("n", n));
                reply.filter(|&number| number < n).unwrap_or(0)
            }
            Some(Session {
                seed: Some(seed), ..
            }) => (draw(seed ^ self.hash()) % n as u64) as usize,
            _ => 0,
        }
    }

    /// As [`buggify`].
    pub fn buggify(self) -> bool {
        match session() {
            Some(Session {
                choices: Some(path),
                ..
            }) => {
                let request = Line::new("buggify").text("id", self.id, ID_BYTES);
                self.ask(path, request.optional("permille", self.permille)) == Some(1)
            }
            Some(Session {
                seed: Some(seed), ..
            }) => {
                let site_seed = seed ^ self.hash();
                let permille = self.permille.unwrap_or(PERMILLE_DEFAULT);
                draw(site_seed) % 1000 < u64::from(permille) && mix(site_seed) % 2 == 1
            }
            _ => false,
        }
    }

    fn ask(&self, path: &OsStr, request: Line) -> Option<usize> {
        let request = request
            .optional("key", self.key)
            .text("msg", self.message, MESSAGE_BYTES);
        let mut device = OpenOptions::new().read(true).write(true).open(path).ok()?;
        device.write_all(request.end().as_bytes()).ok()?;
        let mut reply = [0; REPLY_BYTES];
        let length = device.read(&mut reply).ok()?;
        str::from_utf8(&reply[..length]).ok()?.trim().parse().ok()
    }

    fn hash(&self) -> u64 {
        fnv1a(cut(self.id, ID_BYTES).bytes())
    }
}

fn draw(site_seed: u64) -> u64 {
    static DRAWS: AtomicU64 = AtomicU64::new(1);
    let offset = DRAWS
        .fetch_add(1, Ordering::Relaxed)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mix((site_seed ^ (u64::from(process::id()) << 32)).wrapping_add(offset))
}

fn mix(z: u64) -> u64 {
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}
