//! What every family of cases shares: generated data, the clock, the checks and the digests.
//! `peers/harness.cuh` is its twin.

use std::error::Error;
use std::fmt::Debug;
use std::time::Instant;

use bytemuck::NoUninit;
use impel::prelude::*;

pub use crate::draw::draw;

pub type Outcome = Result<(), Box<dyn Error>>;

/// A case's name, and the function that runs it.
pub type Entry = (&'static str, fn(&Case) -> Outcome);

/// How many calls a median is taken of, up to 2^24 items and above.
#[derive(Clone, Copy)]
pub struct Calls {
    pub small: usize,
    pub large: usize,
}

#[derive(Clone, Copy)]
pub enum Clock {
    /// The median of many warm calls.
    Median(Calls),
    /// One call that has to find or compile its kernel.
    FirstCall,
    /// One call, whose output is printed as a digest in place of its time.
    Off,
}

/// One case at one size.
pub struct Case<'a> {
    pub name: &'a str,
    pub n: usize,
    pub dev: &'a Device,
    pub clock: Clock,
    pub is_checked: bool,
}

impl Case<'_> {
    /// Times a call that leaves its result on the device, and waits for it. Says how often it was made.
    pub fn time(&self, mut call: impl FnMut() -> impel::Result<()>) -> impel::Result<usize> {
        let mut calls = 0;
        self.time_value(|| {
            calls += 1;
            call().and_then(|()| self.dev.sync())
        })?;
        Ok(calls)
    }

    /// Times a call until the host has its result.
    pub fn time_value<T>(&self, mut call: impl FnMut() -> impel::Result<T>) -> impel::Result<T> {
        self.sample(&mut (), |()| Ok(()), |()| call())
    }

    /// Times a call that leaves a new vector on the device, and waits for it.
    pub fn time_new<T>(&self, call: impl Fn() -> impel::Result<T>) -> impel::Result<T> {
        self.time_value(|| call().and_then(|result| self.dev.sync().map(|()| result)))
    }

    /// Times a call that consumes its input, and waits for it. `reset` restores the input off the clock.
    pub fn time_in_place<D>(
        &self,
        data: &mut D,
        reset: impl Fn(&mut D) -> impel::Result<()>,
        call: impl Fn(&mut D) -> impel::Result<()>,
    ) -> impel::Result<()> {
        self.sample(data, reset, |data| call(data).and_then(|()| self.dev.sync()))
    }

    /// As [`time_value`](Self::time_value), with a `reset` off the clock.
    pub fn sample<D, T>(
        &self,
        data: &mut D,
        reset: impl Fn(&mut D) -> impel::Result<()>,
        mut call: impl FnMut(&mut D) -> impel::Result<T>,
    ) -> impel::Result<T> {
        let (implementation, calls) = match self.clock {
            Clock::Off => return reset(data).and_then(|()| call(data)),
            Clock::FirstCall => ("impel-first-call", 1),
            Clock::Median(Calls { small, large }) => ("impel", if self.n <= 1 << 24 { small } else { large }),
        };
        let mut samples = Vec::with_capacity(calls);
        let result = loop {
            reset(data)?;
            self.dev.sync()?;
            let start = Instant::now();
            let result = call(data)?;
            samples.push(start.elapsed());
            if samples.len() == calls {
                break result;
            }
        };
        samples.sort();
        println!("{},{implementation},{},{:.1}", self.name, self.n, samples[calls / 2].as_secs_f64() * 1e6);
        Ok(result)
    }

    /// Offers an output for comparison with the peer's. Both sides offer the same outputs in the same order.
    pub fn digest<T: Element + NoUninit>(&self, output: DeviceSlice<T>) -> impel::Result<()> {
        if let Clock::Off = self.clock {
            self.print_digest(bytemuck::cast_slice(&output.to_vec()?));
        }
        Ok(())
    }

    /// Like [`digest`](Self::digest), for a single result.
    pub fn digest_value<T: NoUninit>(&self, output: T) {
        if let Clock::Off = self.clock {
            self.print_digest(bytemuck::bytes_of(&output));
        }
    }

    /// Names the row of `docs/contracts.md` by which this case's output may differ from the peer's.
    pub fn may_differ(&self, contract: &str) {
        if let Clock::Off = self.clock {
            println!("{},contract,{},{contract}", self.name, self.n);
        }
    }

    /// Prints the length in bytes, and the 64-bit FNV-1a hash.
    fn print_digest(&self, bytes: &[u8]) {
        let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let hash = bytes.iter().fold(0xcbf2_9ce4_8422_2325, step);
        println!("{},impel,{},{}:{hash:016x}", self.name, self.n, bytes.len());
    }

    /// Fails unless the items are those expected.
    pub fn check<T: Element + PartialEq + Debug>(
        &self,
        found: DeviceSlice<T>,
        expected: impl Iterator<Item = T>,
    ) -> Outcome {
        self.check_by(found, expected, |found, expected| found == *expected)
    }

    pub fn check_by<T: Element + Debug, U: Debug>(
        &self,
        found: DeviceSlice<T>,
        mut expected: impl Iterator<Item = U>,
        agree: impl Fn(T, &U) -> bool,
    ) -> Outcome {
        if !self.is_checked {
            return Ok(());
        }
        for (index, found) in found.to_vec()?.into_iter().enumerate() {
            match expected.next() {
                Some(expected) if agree(found, &expected) => {}
                expected => return Err(format!("item {index} is {found:?}, not {expected:?}").into()),
            }
        }
        expected.next().map_or(Ok(()), |missing| Err(format!("the output ends before {missing:?}").into()))
    }

    /// Fails unless a single result agrees with the one expected.
    pub fn check_value<T: Debug, U: Debug>(
        &self,
        found: T,
        expected: impl FnOnce() -> U,
        agree: fn(&T, &U) -> bool,
    ) -> Outcome {
        match self.is_checked.then(expected) {
            Some(expected) if !agree(&found, &expected) => {
                Err(format!("got {found:?}, not {expected:?}").into())
            }
            _ => Ok(()),
        }
    }
}

/// A type of generated data. Integers take every value of their type, and floats the whole numbers below 100.
pub trait Drawn: Number + NoUninit + Debug {
    const SEED: u64;

    fn on_device(dev: &Device, len: usize, seed: u64) -> impel::Result<DeviceVec<Self>>;
    fn on_host(len: usize, seed: u64) -> impl Iterator<Item = Self>;
}

macro_rules! drawn {
    ($($ty:ty: $seed:literal, $modulus:literal;)*) => {$(
        impl Drawn for $ty {
            const SEED: u64 = $seed;

            fn on_device(dev: &Device, len: usize, seed: u64) -> impel::Result<DeviceVec<Self>> {
                dev.range(0..len as u64).map(op!(|index| draw(index, seed, $modulus) as $ty)).collect()
            }

            fn on_host(len: usize, seed: u64) -> impl Iterator<Item = Self> {
                (0..len as u64).map(move |index| draw(index, seed, $modulus) as $ty)
            }
        }
    )*};
}

drawn! { u8: 1, 0; u32: 1, 0; u64: 1, 0; f32: 2, 100; f64: 2, 100; }
