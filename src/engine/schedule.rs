//! Decides which case runs next, where cases are in groups. It runs nothing itself.
//!
//! A group that is lost does not run on, and a case that several groups share runs once. Since a
//! failure can make later cases needless, workers keep to different solutions and groups as long as
//! they can.

use std::collections::VecDeque;

use crate::model::Cancel;
use crate::model::scoring::{Mark, Member, Scheme};

/// One solution's way through the cases, which are known by their index in the scheme.
struct Track {
    marks: Vec<Option<Mark>>,
    /// Whether each case is still to be run.
    wanted: Vec<bool>,
    /// The cases of each group, in order, and how many of them are running.
    lanes: Vec<(VecDeque<usize>, usize)>,
    running: Vec<Turn>,
    failures: usize,
}

/// One case of one solution, handed to a worker.
#[derive(Clone)]
pub(super) struct Turn {
    pub(super) solution: usize,
    pub(super) case: usize,
    /// Requested if the case becomes needless while it runs.
    pub(super) cancel: Cancel,
    lane: usize,
    failures_before: usize,
}

pub(super) struct Schedule<'a> {
    scheme: &'a Scheme,
    /// For each case, all those that are the same but for their name, itself included.
    twins: &'a [Vec<usize>],
    skips: bool,
    tracks: Vec<Track>,
    cancel: &'a Cancel,
}

impl<'a> Schedule<'a> {
    pub(super) fn new(
        scheme: &'a Scheme,
        twins: &'a [Vec<usize>],
        skips: bool,
        cancel: &'a Cancel,
    ) -> Self {
        Self { scheme, twins, skips, tracks: Vec::new(), cancel }
    }

    /// Adds a solution, which is to run the `wanted` cases that have no mark yet.
    pub(super) fn add(&mut self, marks: Vec<Option<Mark>>, mut wanted: Vec<bool>) {
        wanted.iter_mut().zip(&marks).for_each(|(wanted, mark)| *wanted &= mark.is_none());
        let case = |member: &Member| match *member {
            Member::Case(case) if wanted[case] => Some(case),
            _ => None,
        };
        let lanes =
            self.scheme.groups.iter().map(|group| group.members.iter().filter_map(case).collect());
        let lanes = lanes.map(|cases| (cases, 0)).collect();
        self.tracks.push(Track { marks, wanted, lanes, running: Vec::new(), failures: 0 });
        self.drop_the_needless(self.tracks.len() - 1);
    }

    /// How many cases are still to be run.
    pub(super) fn left(&self) -> usize {
        self.tracks.iter().flat_map(|track| &track.wanted).filter(|&&wanted| wanted).count()
    }

    /// The next case to run. `None` is final, but for what the caller's own results put back.
    pub(super) fn next(&mut self) -> Option<Turn> {
        loop {
            let has_work = |track: &Track| track.lanes.iter().any(|(cases, _)| !cases.is_empty());
            let open = self.tracks.iter_mut().enumerate().filter(|(_, track)| has_work(track));
            let (solution, track) = open.min_by_key(|(_, track)| track.running.len())?;
            let open =
                track.lanes.iter_mut().enumerate().filter(|(_, (cases, _))| !cases.is_empty());
            let (lane, (cases, running)) = open.min_by_key(|(_, (_, running))| *running)?;
            let is_free = |case: usize| {
                track.wanted[case]
                    && track.running.iter().all(|it| !self.twins[it.case].contains(&case))
            };
            // A case whose twin is running gets that one's result, or is put back then.
            if let Some(case) = std::iter::from_fn(|| cases.pop_front()).find(|&it| is_free(it)) {
                *running += 1;
                let (cancel, failures_before) = (self.cancel.branch(), track.failures);
                let turn = Turn { solution, case, cancel, lane, failures_before };
                track.running.push(turn.clone());
                return Some(turn);
            }
        }
    }

    /// Ends `turn` with the `marks` that it gave its case and that case's twins.
    /// Returns how many other cases no longer have to run.
    pub(super) fn finish(&mut self, turn: &Turn, marks: &[(usize, Mark)]) -> usize {
        let track = &mut self.tracks[turn.solution];
        track.running.retain(|other| other.case != turn.case);
        track.lanes[turn.lane].1 -= 1;
        track.wanted[turn.case] = false;
        for &(case, mark) in marks {
            (track.marks[case], track.wanted[case]) = (Some(mark), false);
            track.failures += usize::from(!mark.is_accepted());
        }
        let unmarked = self.twins[turn.case].iter().filter(|&&twin| track.wanted[twin]);
        unmarked.for_each(|&twin| track.lanes[turn.lane].0.push_front(twin));
        // A pass can decide a group too, if a later case of it failed meanwhile.
        if track.failures > turn.failures_before {
            self.drop_the_needless(turn.solution)
        } else {
            0
        }
    }

    /// Runs no more cases of `solution`.
    pub(super) fn give_up(&mut self, solution: usize) {
        let track = &mut self.tracks[solution];
        track.wanted.fill(false);
        track.running.iter().for_each(|turn| turn.cancel.request());
    }

    /// Whether each case counts for `solution`, by the marks so far.
    pub(super) fn needed(&self, solution: usize) -> Vec<bool> {
        match self.skips {
            true => self.scheme.standing(&self.tracks[solution].marks).needed,
            false => vec![true; self.scheme.cases.len()],
        }
    }

    fn drop_the_needless(&mut self, solution: usize) -> usize {
        if !self.skips {
            return 0;
        }
        let (needed, track) = (self.needed(solution), &mut self.tracks[solution]);
        let needless =
            track.wanted.iter_mut().zip(needed).filter(|(wanted, needed)| **wanted && !needed);
        let dropped = needless.map(|(wanted, _)| *wanted = false).count();
        for turn in &track.running {
            if !self.twins[turn.case].iter().any(|&twin| track.wanted[twin]) {
                turn.cancel.request();
            }
        }
        dropped
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::Verdict::{Accepted, WrongAnswer};
    use crate::model::scoring::{Aggregation, Group, Stake, Stop};
    use crate::testing::seeded;

    /// Three groups of four cases, each lost at its first failure.
    fn scheme() -> Scheme {
        let group = |at: usize| Group {
            members: (4 * at..4 * at + 4).map(Member::Case).collect(),
            aggregation: Aggregation::Min,
            stop: Stop::AtRejection,
            ..Group::default()
        };
        let top = Group { members: (1..4).map(Member::Group).collect(), ..Group::default() };
        Scheme {
            groups: [top].into_iter().chain((0..3).map(group)).collect(),
            cases: vec![Stake { case: "".into(), worth: Some(1.0), rejected: 0.0 }; 12],
            ..Scheme::default()
        }
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn any_number_of_workers_give_the_result_of_running_everything(
            files in prop::collection::vec(0..8usize, 12),
            passes in prop::collection::vec(prop::bool::weighted(0.8), 8),
            workers in 1..5usize,
            shares in any::<bool>(),
            mut luck in any::<usize>(),
        ) {
            let (scheme, cancel) = (scheme(), Cancel::default());
            let twins: Vec<Vec<usize>> =
                files.iter().map(|file| (0..12).filter(|&it| files[it] == *file).collect()).collect();
            let mark = |case: usize| {
                scheme.mark(case, if passes[files[case]] { Accepted } else { WrongAnswer }, None)
            };
            let mut schedule = Schedule::new(&scheme, &twins, true, &cancel);
            schedule.add(vec![None; 12], vec![true; 12]);
            let (mut running, mut runs) = (Vec::new(), [0; 8]);
            loop {
                let free = workers - running.len();
                running.extend(std::iter::from_fn(|| schedule.next()).take(free));
                if running.is_empty() {
                    break;
                }
                luck = luck.rotate_left(5);
                let turn: Turn = running.swap_remove(luck % running.len());
                runs[files[turn.case]] += 1;
                let marked = twins[turn.case].iter().filter(|&&it| shares || it == turn.case);
                let marks: Vec<_> = marked.filter(|_| !turn.cancel.is_due()).map(|&it| (it, mark(it))).collect();
                schedule.finish(&turn, &marks);
            }
            let whole = scheme.standing(&(0..12).map(|case| Some(mark(case))).collect::<Vec<_>>());
            prop_assert_eq!(&scheme.standing(&schedule.tracks[0].marks), &whole);
            prop_assert!(!shares || runs.iter().all(|&count| count <= 1));
            // Alone, a worker runs nothing that does not count.
            let counts = |file: usize| (0..12).any(|it| files[it] == file && whole.needed[it]);
            prop_assert!(workers > 1 || (0..8).all(|file| runs[file] == 0 || counts(file)));
        }
    }
}
