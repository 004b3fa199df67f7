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

/// What a compiler is given.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Source {
    pub(super) name: String,
    pub(super) text: String,
    /// The text does not show this, and it is loaded with it.
    shared_bytes: u32,
}

/// Locked while its source compiles, so that other threads with the same source wait for that.
type Compilation = Arc<Mutex<Option<Arc<dyn Function>>>>;

#[derive(Default)]
pub(super) struct KernelCache {
    by_key: RwLock<FxHashMap<Box<[u64]>, Arc<LoadedKernel>>>,
    /// Operators that are written alike have different keys and fault sites, but one source.
    by_source: Mutex<FxHashMap<Source, Compilation>>,
}

impl KernelCache {
    pub(super) fn get(&self, key: &[u64]) -> Option<Arc<LoadedKernel>> {
        self.by_key.read().unwrap_or_else(PoisonError::into_inner).get(key).cloned()
    }

    /// The sources of all the kernels that have loaded.
    pub(super) fn sources(&self) -> Vec<Source> {
        let all = lock(&self.by_source).clone();
        all.into_iter().filter_map(|(source, loaded)| lock(&loaded).is_some().then_some(source)).collect()
    }

    pub(super) fn load(
        &self,
        key: &[u64],
        Program { kernel, block_items, faults, operators }: &Program,
        driver: &dyn Driver,
        tally: &Tally,
    ) -> Result<Arc<LoadedKernel>> {
        let (name, threads, argument_bytes) =
            (profile::label(&kernel.name, operators), kernel.threads, kernel.argument_bytes);
        let source = emit(kernel, driver.dialect());
        let whole =
            Source { name: kernel.name.clone(), text: source.clone(), shared_bytes: kernel.shared_bytes };
        let compilation = lock(&self.by_source).entry(whole).or_default().clone();
        let function = match &mut *lock(&compilation) {
            Some(function) => function.clone(),
            vacant => {
                debug::dump(kernel, driver.dialect(), &source);
                vacant.insert(driver.load(kernel, &source, tally)?).clone()
            }
        };
        let fault_sites = (!faults.is_empty()).then(|| faults[..].into());
        let block_items = *block_items;
        let loaded =
            Arc::new(LoadedKernel { function, name, threads, block_items, argument_bytes, fault_sites });
        self.by_key.write().unwrap_or_else(PoisonError::into_inner).insert(key.into(), loaded.clone());
        Ok(loaded)
    }
}
