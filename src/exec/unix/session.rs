//! The processes of one job: its session, and the sessions that those in it have started.
//!
//! No process is given the id of a session that still has a member, and a session is forgotten as
//! soon as it has none. So these ids name nobody else's processes.

use std::collections::BTreeSet;
use std::time::Duration;

use super::kernel::processes;
use super::process::joint_usage;
use crate::exec::meter::{State, Usage};

pub(super) struct Sessions {
    ids: BTreeSet<i32>,
    /// The processes known not to be the job's.
    strangers: BTreeSet<i32>,
}

fn session_of(pid: i32) -> i32 {
    // SAFETY: it only reads. It gives -1, which is no session, for a process that is gone.
    unsafe { libc::getsid(pid) }
}

impl Sessions {
    pub(super) fn led_by(leader: i32) -> Self {
        Self { ids: BTreeSet::from([leader]), strangers: BTreeSet::new() }
    }

    /// The members, and all other processes.
    fn divide(&mut self) -> (Vec<i32>, Vec<i32>) {
        let mut living = BTreeSet::new();
        let is_member = |&pid: &i32| {
            self.ids.get(&session_of(pid)).inspect(|&&id| _ = living.insert(id)).is_some()
        };
        let divided = processes::all().into_iter().filter(|&pid| pid > 1).partition(is_member);
        self.ids = living;
        divided
    }

    /// The members, with those that have left the job's sessions while their parent is still there.
    pub(super) fn members(&mut self) -> Vec<i32> {
        let (mut members, others) = self.divide();
        let unknown = others.iter().filter(|pid| !self.strangers.contains(pid));
        let mut unknown: Vec<(i32, i32)> =
            unknown.filter_map(|&pid| Some((pid, processes::status(pid)?.parent))).collect();
        while let Some(at) = unknown.iter().position(|(_, parent)| members.contains(parent)) {
            let (pid, _) = unknown.swap_remove(at);
            self.ids.extend(Some(session_of(pid)).filter(|&id| id > 1));
            members.push(pid);
        }
        self.strangers = others.into_iter().filter(|pid| !members.contains(pid)).collect();
        members
    }

    /// What the living members use together, and what the most active is doing. Memory is only
    /// exact above `peak`.
    pub(super) fn sample(&mut self, peak: u64) -> (Usage, State) {
        let living = self.members().into_iter().filter_map(|id| Some((id, processes::status(id)?)));
        let (each, states): (Vec<_>, Vec<_>) =
            living.map(|(id, status)| ((id, status.usage), status.state)).unzip();
        (joint_usage(&each, peak), states.into_iter().max().unwrap_or(State::Runnable))
    }

    /// Kills every member, and waits until they have ended.
    pub(super) fn end_all(&mut self) {
        /// A process that we may not kill, or that is stuck in the kernel, must not hang the grader.
        const MOST_ROUNDS: u32 = 10_000;
        for _ in 0..MOST_ROUNDS {
            let (mut members, _) = self.divide();
            // One that has ended stays listed until its new parent collects it.
            members.retain(|&pid| processes::status(pid).is_some());
            if members.is_empty() {
                return;
            }
            for pid in members {
                // SAFETY: sending a signal touches no memory.
                unsafe { libc::kill(pid, libc::SIGKILL) };
            }
            std::thread::sleep(Duration::from_micros(500));
        }
    }
}
