//! The kernels that a GPU has loaded.

use std::sync::{Arc, Mutex, PoisonError, RwLock};

use impel_ir::{FaultSite, Program, emit};
use rustc_hash::FxHashMap;

use super::counters::Tally;
use super::driver::{Driver, Function};
use super::{debug, profile};
use crate::{Result, lock};

/// A kernel that is ready to launch on the GPU that loaded it.
#[derive(Clone)]
pub(crate) struct LoadedKernel {
    pub(super) function: Arc<dyn Function>,
    /// With the places of its operators.
    pub(super) name: String,
    pub(crate) threads: u32,
    pub(crate) block_items: u32,
    pub(super) argument_bytes: u32,
    /// `None` if it cannot fault.
    pub(crate) fault_sites: Option<Arc<[FaultSite]>>,
}

/// Locked while its source compiles, so that other threads with the same source wait for that.
type Compilation = Arc<Mutex<Option<Arc<dyn Function>>>>;

#[derive(Default)]
pub(super) struct KernelCache {
    by_key: RwLock<FxHashMap<Box<[u64]>, Arc<LoadedKernel>>>,
    /// Operators that are written alike have different keys and fault sites, but one source. That does not
    /// show the size of the shared memory, which is loaded with it.
    by_source: Mutex<FxHashMap<(String, u32), Compilation>>,
}

impl KernelCache {
    pub(super) fn get(&self, key: &[u64]) -> Option<Arc<LoadedKernel>> {
        self.by_key.read().unwrap_or_else(PoisonError::into_inner).get(key).cloned()
    }

    pub(super) fn load(
        &self,
        key: &[u64],
        Program { kernel, block_items, faults, operators }: Program,
        driver: &dyn Driver,
        tally: &Tally,
    ) -> Result<Arc<LoadedKernel>> {
        let (name, threads, argument_bytes) =
            (profile::label(&kernel.name, &operators), kernel.threads, kernel.argument_bytes);
        let source = emit(&kernel, driver.dialect());
        let compilation =
            lock(&self.by_source).entry((source.clone(), kernel.shared_bytes)).or_default().clone();
        let function = match &mut *lock(&compilation) {
            Some(function) => function.clone(),
            vacant => {
                debug::dump(&kernel, driver.dialect(), &source);
                vacant.insert(driver.load(kernel, &source, tally)?).clone()
            }
        };
        let fault_sites = (!faults.is_empty()).then(|| faults.into());
        let loaded =
            Arc::new(LoadedKernel { function, name, threads, block_items, argument_bytes, fault_sites });
        self.by_key.write().unwrap_or_else(PoisonError::into_inner).insert(key.into(), loaded.clone());
        Ok(loaded)
    }
}
