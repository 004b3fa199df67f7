//! The computations of Thrust's example programs, written as a user would. Each test has the name of Thrust's program,
//! and runs on every device.

#[path = "../conformance/child.rs"]
mod child;
#[path = "../conformance/devices.rs"]
#[expect(dead_code, reason = "the conformance suite uses the rest")]
mod devices;
mod examples;
mod memory;
mod ordering;
mod reductions;
mod scans;
mod streams;
mod transforms;
mod views;

use impel::Device;
use impel::random::Philox;

fn on_every_device(program: impl Fn(&Device) -> impel::Result<()>) {
    for dev in devices::devices() {
        program(&dev).unwrap();
    }
}

fn random<T>(len: usize, draw: impl Fn(&mut Philox) -> T) -> Vec<T> {
    let mut rng = Philox::new(len as u64);
    (0..len).map(|_| draw(&mut rng)).collect()
}

fn digits(len: usize) -> Vec<i32> {
    random(len, |rng| rng.uniform_i32(0..10))
}
