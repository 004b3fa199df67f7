//! State that a pass carries from chunk to chunk, of which it needs as many copies as it has threads.

use std::sync::Mutex;

use crate::lock;

pub(super) struct Spares<T>(Mutex<Vec<T>>);

impl<T> Spares<T> {
    pub(super) fn new() -> Self {
        Self(Mutex::default())
    }

    /// Lends `work` a copy that no other thread has, which is what `new` makes if none is free.
    #[inline(always)]
    pub(super) fn lend(&self, new: impl FnOnce() -> T, work: impl FnOnce(&mut T)) {
        let free = lock(&self.0).pop();
        let mut state = free.unwrap_or_else(new);
        work(&mut state);
        lock(&self.0).push(state);
    }

    pub(super) fn into_all(self) -> Vec<T> {
        std::mem::take(&mut lock(&self.0))
    }
}
