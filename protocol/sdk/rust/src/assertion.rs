// SPDX-License-Identifier: Apache-2.0
//! Assertions and counts. They take no lock, which would order the program's threads.

use std::os::raw::c_int;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};
use std::{iter, ptr};

use crate::line::{Line, ID_BYTES, MESSAGE_BYTES};
use crate::session::{session, Session};

/// Fails the trial if the condition is false. It should be reached in some trial.
#[macro_export]
macro_rules! always {
    ($($arguments:tt)+) => { $crate::__assert!("always", $($arguments)+) };
}

/// Fails the trial if the condition is false. It need not be reached.
#[macro_export]
macro_rules! always_or_unreachable {
    ($($arguments:tt)+) => { $crate::__assert!("always_or_unreachable", $($arguments)+) };
}

/// The condition should be true at least once in some trial.
#[macro_export]
macro_rules! sometimes {
    ($($arguments:tt)+) => { $crate::__assert!("sometimes", $($arguments)+) };
}

/// This should be reached in some trial. It takes no condition.
#[macro_export]
macro_rules! reachable {
    ($($arguments:tt)+) => { $crate::__assert!("reachable", true, $($arguments)+) };
}

/// Fails the trial. It takes no condition, and unlike `unreachable!` it does not panic.
#[macro_export]
macro_rules! unreachable_point {
    ($($arguments:tt)+) => { $crate::__assert!("unreachable", false, $($arguments)+) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __assert {
    ($kind:literal, $ok:expr, $id:expr $(,)?) => { $crate::__assert!($kind, $ok, $id, "") };
    ($kind:literal, $ok:expr, $id:expr, $message:expr $(, $value:expr)* $(,)?) => {{
        static HAIRSPRING_SITE: $crate::__private::Site =
            $crate::__private::Site::new($kind, $id, $message, file!(), line!());
        const _: () = {
            let values: &[&str] = &[$(stringify!($value)),*];
            assert!(values.len() <= 4, "an assertion takes at most four values");

            extern "C" fn declare() {
                HAIRSPRING_SITE.declare();
            }
            #[used]
            #[cfg_attr(target_os = "linux", link_section = ".init_array")]
            static AT_START: extern "C" fn() = declare;
        };
        let ok: bool = $ok;
        if HAIRSPRING_SITE.count_unless_first(ok) {
            HAIRSPRING_SITE.send_first(ok, &[$($value as i64),*]);
        }
    }};
}

static SITES: AtomicPtr<Site> = AtomicPtr::new(ptr::null_mut());
static UNSENT_WORK: AtomicU64 = AtomicU64::new(0);

/// One assertion in the source.
pub struct Site {
    kind: &'static str,
    id: &'static str,
    message: &'static str,
    file: &'static str,
    line: u32,
    is_declared: AtomicBool,
    next: AtomicPtr<Site>,
    /// These two are indexed by the result.
    seen: [AtomicBool; 2],
    unsent: [AtomicU64; 2],
}

#[allow(missing_docs)]
impl Site {
    pub const fn new(
        kind: &'static str,
        id: &'static str,
        message: &'static str,
        file: &'static str,
        line: u32,
    ) -> Site {
        Site {
            kind,
            id,
            message,
            file,
            line,
            is_declared: AtomicBool::new(false),
            next: AtomicPtr::new(ptr::null_mut()),
            seen: [AtomicBool::new(false), AtomicBool::new(false)],
            unsent: [AtomicU64::new(0), AtomicU64::new(0)],
        }
    }

    pub fn declare(&'static self) {
        if let Some(session) = session().filter(|_| !self.is_declared.swap(true, Relaxed)) {
            let _ = SITES.fetch_update(AcqRel, Acquire, |first| {
                self.next.store(first, Relaxed);
                Some(self as *const Site as *mut Site)
            });
            session.send(self.add_source(self.begin("declare")));
        }
    }

    /// True if the caller is to go on to `send_first`.
    #[inline]
    pub fn count_unless_first(&self, ok: bool) -> bool {
        if session().is_none() {
            return false;
        }
        let is_first = !self.seen[usize::from(ok)].load(Relaxed);
        if !is_first {
            self.unsent[usize::from(ok)].fetch_add(1, Relaxed);
        }
        is_first
    }

    #[cold]
    pub fn send_first(&'static self, ok: bool, values: &[i64]) {
        self.declare(); // for a system where that did not happen at the start
        if let Some(session) = session() {
            session.send(
                self.add_source(self.begin("assert").field("ok", ok))
                    .values(values),
            );
        }
        // Only now, or another thread could fail unheard and exit while this one is preempted.
        self.seen[usize::from(ok)].store(true, Relaxed);
    }

    fn begin(&self, kind: &str) -> Line {
        Line::new(kind)
            .text("id", self.id, ID_BYTES)
            .text("type", self.kind, ID_BYTES)
    }

    fn add_source(&self, line: Line) -> Line {
        line.text("msg", self.message, MESSAGE_BYTES)
            .place(self.file, self.line)
    }

    fn report(&self, session: &Session, ok: bool) {
        let count = self.unsent[usize::from(ok)].swap(0, Relaxed);
        if count > 0 {
            let line = self.begin("assert").field("ok", ok);
            session.send(line.optional("count", (count > 1).then_some(count)));
        }
    }
}

fn sites() -> impl Iterator<Item = &'static Site> {
    // SAFETY: each link is null or leads to a static.
    let follow = |link: &AtomicPtr<Site>| unsafe { link.load(Acquire).as_ref() };
    iter::successors(follow(&SITES), move |site| follow(&site.next))
}

/// Counts units of useful work.
#[inline]
pub fn work(count: u64) {
    if session().is_some() {
        UNSENT_WORK.fetch_add(count, Relaxed);
    }
}

/// Sends the counts so far. A normal exit does it; an abort does not. No verdict depends on it.
pub fn report() {
    if let Some(session) = session() {
        for site in sites() {
            site.report(session, false);
            site.report(session, true);
        }
        let work = UNSENT_WORK.swap(0, Relaxed);
        if work > 0 {
            session.send(Line::new("work").field("ops", work));
        }
    }
}

extern "C" fn report_at_exit() {
    report();
}

#[cfg(unix)]
extern "C" fn forget_counts() {
    for count in sites().flat_map(|site| &site.unsent).chain([&UNSENT_WORK]) {
        count.store(0, Relaxed);
    }
}

pub fn install_hooks() {
    type Hook = Option<extern "C" fn()>;
    extern "C" {
        fn atexit(hook: Hook) -> c_int;
        #[cfg(unix)]
        fn pthread_atfork(prepare: Hook, parent: Hook, child: Hook) -> c_int;
    }
    // SAFETY: these are the C library's, and the hooks are sound at any time.
    unsafe {
        atexit(Some(report_at_exit));
        #[cfg(unix)]
        pthread_atfork(None, None, Some(forget_counts));
    }
}
