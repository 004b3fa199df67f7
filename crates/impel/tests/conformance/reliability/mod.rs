//! The library under failures and under load. `bench/evidence` runs the random work for longer.

mod census;
mod failures;
mod jobs;
mod random_work;

use std::time::Duration;

use impel::Device;

use self::random_work::Load;
use crate::child::rerun_alone;
use crate::devices::{devices, is_simulated};

/// What is tested here is the same for every simulated architecture, so one of them does.
fn unlike_devices() -> impl Iterator<Item = Device> {
    devices().filter(|dev| !is_simulated(dev) || dev.name().contains("sm_90"))
}

#[test]
fn threads_doing_random_work_get_right_results_and_leave_no_memory_behind() -> impel::Result<()> {
    // Other tests would share the pool.
    if rerun_alone(&[("IMPEL_DUMP", "".as_ref())]).is_some() {
        return Ok(());
    }
    for dev in unlike_devices() {
        let duration = Duration::from_millis(if is_simulated(&dev) { 1000 } else { 200 });
        let steps = Load { threads: 8, longest: 5000, duration, seed: 1 }.run(&dev, |_| ())?;
        assert!(steps >= 8);
    }
    Ok(())
}
