//! Times the built-in simulators, whose single runs are too short to compare.

use std::time::{Duration, Instant};

use crate::exec::machine::thread_cpu_time;
use crate::games::{Game, InputError, Solver};
use crate::model::units::micros;

/// The hidden command by which one build times its simulators for another.
///
/// `simgrade time-builtin-v1 PROBLEM` reads an input, prints the answer on stdout, and prints the
/// wall and CPU microseconds of one solve on stderr. Later releases must keep it as it is.
pub(crate) const TIMER_COMMAND: &str = "time-builtin-v1";

/// Solves `text` over and over for about a millisecond, after a warm-up.
///
/// Returns the wall and CPU microseconds of one solve.
pub(crate) fn time_batch(
    solver: &mut Solver,
    game: &'static Game,
    text: &[u8],
) -> Result<[f64; 2], InputError> {
    const WARM_UP: Duration = Duration::from_micros(250);
    let started = Instant::now();
    let mut warm_ups = 0u32;
    while warm_ups < 2 || started.elapsed() < WARM_UP {
        solver.solve(game, text)?;
        warm_ups += 1;
    }
    let repeats = 4 * warm_ups;
    let (cpu, wall) = (thread_cpu_time(), Instant::now());
    for _ in 0..repeats {
        solver.solve(game, std::hint::black_box(text))?;
    }
    let (wall, cpu) = (wall.elapsed(), thread_cpu_time() - cpu);
    Ok([wall, cpu].map(|time| micros(time) / f64::from(repeats)))
}
