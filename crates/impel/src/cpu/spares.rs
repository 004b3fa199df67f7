//! State that a pass carries from chunk to chunk, of which it needs as many copies as it has threads.

use std::mem::take;
use std::sync::{Mutex, OnceLock};

use crate::lock;

/// Each thread gets back the copy that is in its cache, and waits for no other.
pub(super) struct Spares<T> {
    /// For the caller, if it is not one of rayon's threads.
    outside: Shelf<T>,
    workers: OnceLock<Box<[Shelf<T>]>>,
}

/// It holds more than one copy if its thread has taken up a chunk while waiting within another.
#[repr(align(128))]
struct Shelf<T>(Mutex<Vec<T>>);

impl<T> Spares<T> {
    pub(super) fn new() -> Self {
        Self { outside: Shelf(Mutex::default()), workers: OnceLock::new() }
    }

    /// Lends `work` a copy that no other thread has, which is what `new` makes if none is free.
    #[inline(always)]
    pub(super) fn lend(&self, new: impl FnOnce() -> T, work: impl FnOnce(&mut T)) {
        let shelf = self.shelf();
        let free = lock(shelf).pop();
        let mut state = free.unwrap_or_else(new);
        work(&mut state);
        lock(shelf).push(state);
    }

    fn shelf(&self) -> &Mutex<Vec<T>> {
        let shelves = || (0..rayon::current_num_threads()).map(|_| Shelf(Mutex::default())).collect();
        let own =
            rayon::current_thread_index().and_then(|index| self.workers.get_or_init(shelves).get(index));
        &own.unwrap_or(&self.outside).0
    }

    pub(super) fn into_all(self) -> Vec<T> {
        let mut all = take(&mut *lock(&self.outside.0));
        self.workers.get().into_iter().flatten().for_each(|shelf| all.append(&mut lock(&shelf.0)));
        all
    }
}
