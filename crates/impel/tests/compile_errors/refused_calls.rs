use impel::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Element)]
struct Meters(u32);

impl std::ops::Add for Meters {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Meters {
    fn doubled(self) -> Self {
        self + self
    }
}

fn on_host(x: u32) -> u32 {
    x + 1
}

#[device]
fn on_device(x: u32) -> u32 {
    x + 1
}

#[allow(non_snake_case)]
fn Kilometers(x: u32) -> Meters {
    Meters(1000 * x)
}

mod mem {
    pub fn swap<T>(_: &mut T, _: &mut T) {}
}

fn host_code(v: &DeviceVec<u32>) {
    let _ = v.iter().map(op!(|x| on_host(x)));
    let _ = v.iter().map(op!(|x| Meters(x) + Meters(1)));
    let _ = v.iter().map(op!(|x| Meters(x).doubled()));
}

fn lookalikes(v: &DeviceVec<u32>) {
    let _ = v.iter().map(op!(|x| Kilometers(x)));
    let _ = v.iter().map(op!(|mut x| mem::swap(&mut x, &mut 0)));
}

fn shadowed(v: &DeviceVec<u32>) {
    let on_device = |x: u32| x + 2;
    let _ = v.iter().map(op!(|x| on_device(x)));
}

fn methods(v: &DeviceVec<u32>) {
    let _ = v.iter().map(op!(|x| x.isqrt()));
}

fn comparisons(v: &DeviceVec<Meters>) {
    let _ = v.iter().map(op!(|length| length == Meters(0)));
    let _ = v.iter().map(op!(|length| [length; 2].sort_by_key(|&length| length)));
}

fn main() {}
