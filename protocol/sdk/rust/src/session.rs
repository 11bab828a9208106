// SPDX-License-Identifier: Apache-2.0
//! The connection to Hairspring, made once from the environment.

use std::env;
use std::ffi::OsString;
use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::Once;

use crate::assertion;
use crate::line::Line;

pub struct Session {
    channel: File,
    path: OsString,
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

fn open(path: &OsString) -> io::Result<File> {
    OpenOptions::new().append(true).create(true).open(path)
}

/// Above the numbers that a program is likely to reuse after closing all its descriptors.
#[cfg(target_os = "linux")]
fn move_up(file: File) -> File {
    use std::os::raw::c_int;
    use std::os::unix::io::{AsRawFd, FromRawFd};
    const F_DUPFD_CLOEXEC: c_int = 1030;
    const LOWEST: c_int = 500;
    extern "C" {
        fn fcntl(fd: c_int, command: c_int, ...) -> c_int;
    }
    // SAFETY: this is the C library's, and nothing else owns the descriptor that it makes.
    match unsafe { fcntl(file.as_raw_fd(), F_DUPFD_CLOEXEC, LOWEST) } {
        -1 => file,
        fd => unsafe { File::from_raw_fd(fd) },
    }
}

#[cfg(not(target_os = "linux"))]
fn move_up(file: File) -> File {
    file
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
            channel: move_up(open(&path).ok()?),
            path,
            choices: variable("HAIRSPRING_CHOICES"),
            seed: seed.and_then(|text| text.parse().ok()),
        })
    }

    pub fn send(&self, line: Line) {
        let text = line.end();
        if (&self.channel).write_all(text.as_bytes()).is_err() {
            // The program may have closed it.
            let _ = open(&self.path).and_then(|mut file| file.write_all(text.as_bytes()));
        }
    }
}
