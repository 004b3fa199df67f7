//! An open GPU and what it is like.

use std::ffi::c_int;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use crate::api::{self, DriverApi, Handle, HipProperties};
use crate::driver::{Driver, OwnApi, call, insist};
use crate::library::{Entry, Status, text_in};
use crate::{Error, Result, Vendor};

/// Calls a function of the common table with `gpu` current.
macro_rules! call_on {
    ($gpu:expr, $entry:ident $(, $argument:expr)*) => {
        $gpu.while_current(|driver| $crate::driver::call!(driver, driver.api.$entry $(, $argument)*))
    };
}
pub(crate) use call_on;

/// What a GPU is and what it can hold.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
    /// The product name, such as `NVIDIA H100 80GB HBM3`.
    pub name: String,
    /// What to compile for, such as `sm_90` or `gfx942`.
    pub architecture: String,
    /// Threads in a warp or wavefront: 32 or 64.
    pub warp_width: u32,
    /// Streaming multiprocessors, or compute units.
    pub multiprocessors: u32,
    /// The most shared memory that one block can ask for.
    pub max_shared_bytes: u32,
    /// The size of device memory, in bytes.
    pub total_memory: u64,
    /// Whether the host may touch managed memory while kernels that do not use it are running.
    pub shares_managed_memory: bool,
}

/// A cheap handle to a GPU's primary context, the one that other libraries in the process use too.
///
/// The context lives until the process ends, as under the vendors' own runtimes: making it anew takes
/// a large part of a second. Handles to the same card are equal.
#[derive(Clone)]
pub struct Gpu(&'static Card);

struct Card {
    driver: &'static Driver,
    ordinal: usize,
    /// Null in HIP, which selects a card by its ordinal.
    context: Handle,
    properties: Properties,
}

impl Gpu {
    /// How many GPUs of this vendor there are: zero with no driver or no card, and an error where a driver
    /// is present but unusable.
    pub fn count(vendor: Vendor) -> Result<usize> {
        match Driver::get(vendor).and_then(Driver::start) {
            Err(error) if error.is_absent() => Ok(0),
            count => count,
        }
    }

    /// Opens a GPU by its number. With no driver or no card, the error [is absent](Error::is_absent).
    pub fn open(vendor: Vendor, ordinal: usize) -> Result<Gpu> {
        static OPEN: Mutex<Vec<Gpu>> = Mutex::new(Vec::new());
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(gpu) = open.iter().find(|gpu| (gpu.vendor(), gpu.ordinal()) == (vendor, ordinal)) {
            return Ok(gpu.clone());
        }
        let gpu = Gpu(Box::leak(Box::new(Card::open(Driver::get(vendor)?, ordinal)?)));
        open.push(gpu.clone());
        Ok(gpu)
    }

    /// Who made it.
    pub fn vendor(&self) -> Vendor {
        self.0.driver.vendor
    }

    /// Its number among its vendor's cards.
    pub fn ordinal(&self) -> usize {
        self.0.ordinal
    }

    /// What it is and what it can hold.
    pub fn properties(&self) -> &Properties {
        &self.0.properties
    }

    /// The most blocks of `threads` threads that one launch can have. HIP counts a launch's threads in 32 bits.
    pub fn max_blocks(&self, threads: u32) -> u32 {
        let blocks = self.vendor().constants().max_threads_per_launch / u64::from(threads.max(1));
        blocks.min(i32::MAX as u64) as u32
    }

    /// Waits for the work on every stream, other libraries' too.
    pub fn synchronize(&self) -> Result<()> {
        let _no_capture = crate::graph::hold_captures_off();
        // SAFETY: the call has no arguments.
        insist(|| unsafe { call_on!(self, synchronize) })
    }

    pub(crate) fn driver(&self) -> &'static Driver {
        self.0.driver
    }

    pub(crate) fn context(&self) -> Handle {
        self.0.context
    }

    /// Runs `work` with this GPU current on the thread, then puts back what was current before.
    #[inline]
    pub(crate) fn while_current<T>(&self, work: impl FnOnce(&Driver) -> Result<T>) -> Result<T> {
        let Card { driver, ordinal, context, .. } = *self.0;
        match &driver.own {
            OwnApi::Cuda(cuda) => driver.with_selected(cuda.current_context, cuda.set_context, context, work),
            OwnApi::Hip(hip) => {
                driver.with_selected(hip.current_device, hip.set_device, ordinal as c_int, work)
            }
        }
    }
}

type Getter<S> = Entry<unsafe extern "C" fn(*mut S) -> Status>;
type Setter<S> = Entry<unsafe extern "C" fn(S) -> Status>;

impl Driver {
    #[inline]
    fn with_selected<S: Copy + PartialEq, T>(
        &self,
        get: Getter<S>,
        set: Setter<S>,
        wanted: S,
        work: impl FnOnce(&Driver) -> Result<T>,
    ) -> Result<T> {
        let mut found = wanted;
        // SAFETY: `found` is valid for the write.
        insist(|| unsafe { call!(self, get, &mut found) })?;
        if found == wanted {
            return work(self);
        }
        // SAFETY: `wanted` names an open card, and cards are never closed.
        insist(|| unsafe { call!(self, set, wanted) })?;
        let result = work(self);
        // SAFETY: the driver gave us `found`. A failure here must not hide that the work was done.
        let _ = insist(|| unsafe { call!(self, set, found) });
        result
    }
}

impl Card {
    fn open(driver: &'static Driver, ordinal: usize) -> Result<Card> {
        let count = driver.start()?;
        if ordinal >= count {
            return Err(Error::NoSuchOrdinal { vendor: driver.vendor, ordinal, count });
        }
        let mut device = 0;
        // SAFETY: `device` is valid for the write.
        unsafe { call!(driver, driver.api.device, &mut device, ordinal as c_int) }?;
        let properties = properties(driver, device)?;
        let mut context = Handle::NULL;
        if let OwnApi::Cuda(cuda) = &driver.own {
            // SAFETY: `context` is valid for the write.
            unsafe { call!(driver, cuda.retain_primary_context, &mut context, device) }?;
        }
        Ok(Card { driver, ordinal, context, properties })
    }
}

fn properties(driver: &Driver, device: c_int) -> Result<Properties> {
    let DriverApi { device_attribute, device_name, device_memory, .. } = driver.api;
    let attribute = |attribute| {
        let mut value = 0;
        // SAFETY: `value` is valid for the write.
        unsafe { call!(driver, device_attribute, &mut value, attribute, device) }.map(|()| value as u32)
    };
    let architecture = match &driver.own {
        OwnApi::Cuda(_) => {
            format!("sm_{}{}", attribute(api::CUDA_CAPABILITY_MAJOR)?, attribute(api::CUDA_CAPABILITY_MINOR)?)
        }
        OwnApi::Hip(hip) => {
            let mut properties = HipProperties::EMPTY;
            // SAFETY: `properties` has the size and alignment of the struct that this version fills.
            unsafe { call!(driver, hip.properties, &mut properties, device) }?;
            without_features(&text_in(&properties.architecture))
        }
    };
    let (mut name, mut total_memory) = ([0u8; 256], 0);
    // SAFETY: both are valid for writes, and the name's length goes with it.
    unsafe {
        call!(driver, device_name, name.as_mut_ptr().cast(), name.len() as c_int, device)?;
        call!(driver, device_memory, &mut total_memory, device)?;
    }
    let constants = driver.vendor.constants();
    // Where HIP cannot move pages, its managed memory is pinned memory.
    let shares_managed_memory =
        driver.vendor == Vendor::Amd || attribute(api::CUDA_CONCURRENT_MANAGED_ACCESS)? != 0;
    Ok(Properties {
        shares_managed_memory,
        name: text_in(&name),
        architecture,
        warp_width: attribute(constants.warp_width)?,
        multiprocessors: attribute(constants.multiprocessors)?,
        max_shared_bytes: attribute(constants.max_shared_bytes)?,
        total_memory: total_memory as u64,
    })
}

/// Code built without the features in `gfx90a:sramecc+:xnack-` runs under any setting of them.
fn without_features(architecture: &str) -> String {
    architecture.split(':').take(1).collect()
}

impl PartialEq for Gpu {
    fn eq(&self, other: &Gpu) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Gpu {}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} GPU {} ({})", self.vendor(), self.ordinal(), self.properties().name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::available_or_skip;

    #[test]
    fn an_architecture_is_named_without_its_features() {
        assert_eq!(["gfx942:sramecc+:xnack-", "gfx1100"].map(without_features), ["gfx942", "gfx1100"]);
    }

    #[test]
    fn a_cuda_thread_is_left_with_the_context_it_had() {
        let open = Gpu::open(Vendor::Nvidia, 0).or_else(|error| Gpu::open(Vendor::Amd, 0).or(Err(error)));
        let Some(gpu) = available_or_skip("gpu", open) else { return };
        let OwnApi::Cuda(cuda) = &gpu.driver().own else { return };
        let current = |driver: &Driver| {
            let mut context = Handle::NULL;
            // SAFETY: `context` is valid for the write.
            unsafe { call!(driver, cuda.current_context, &mut context) }.map(|()| context)
        };
        let after_a_nested_call = gpu.while_current(|driver| gpu.available_memory().and(current(driver)));
        assert_eq!(after_a_nested_call, Ok(gpu.0.context));
        assert_eq!(current(gpu.driver()), Ok(Handle::NULL));
    }
}
