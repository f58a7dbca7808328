//! Brings out a test that passes only by winning a race. Nothing here happens unless `TEAMCTL_TEST_LAG` is set.

use std::{env, thread, time::Duration};

/// Enough for an agent to take a whole turn.
const LAG: Duration = Duration::from_millis(400);

fn is_lagging(part: &str) -> bool {
    env::var("TEAMCTL_TEST_LAG").is_ok_and(|parts| parts.contains(part))
}

/// With `test`, the team gets ahead before each of the test's steps, so a passing state is missed.
pub fn before_step() {
    if is_lagging("test") {
        thread::sleep(LAG);
    }
}

/// With `model`, the test gets ahead of the team, and agents overtake each other.
pub fn of_answer() -> Duration {
    if is_lagging("model") { LAG.mul_f64(2.0 * fastrand::f64()) } else { Duration::ZERO }
}
