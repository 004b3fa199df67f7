//! A sample sort: the buckets lie between, and at, items that are picked from the input.

use std::cell::Cell;
use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::{BUCKETS, Items, Order, Split};

/// Samples for each splitter, which even out the buckets.
const OVERSAMPLING: usize = 8;

pub(crate) struct ByComparison<F> {
    pub(crate) compare: F,
    pub(crate) is_stable: bool,
}

impl<T: Copy + Sync, F: Fn(T, T) -> Ordering + Sync> Order<T> for ByComparison<F> {
    #[inline(always)]
    fn precedes(&self, a: T, b: T) -> bool {
        (self.compare)(a, b).is_lt()
    }

    fn split(
        &self,
        Items { range, at, .. }: Items<'_, impl Fn(usize) -> T + Sync>,
        bits: u32,
    ) -> Option<impl Split<T>> {
        // Each splitter also has a bucket for its equals.
        let count = (1 << bits).min(BUCKETS / 2);
        // Steps of the golden ratio fall into step with no period of the input.
        let position = |number: usize| {
            let fraction = (number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            range.start + ((u128::from(fraction) * range.len() as u128) >> 64) as usize
        };
        let mut sample: Vec<_> = (0..count * OVERSAMPLING).map(|number| at(position(number))).collect();
        self.sort_small(&mut sample);
        let splitters = sample.into_iter().skip(OVERSAMPLING - 1).step_by(OVERSAMPLING).collect();
        Some(Splitters { splitters, order: self })
    }

    fn sort_small(&self, items: &mut [T]) {
        let is_comparing = Cell::new(false);
        let compare = |a: &T, b: &T| {
            is_comparing.set(true);
            let ordering = (self.compare)(*a, *b);
            is_comparing.set(false);
            ordering
        };
        let sort = || if self.is_stable { items.sort_by(compare) } else { items.sort_unstable_by(compare) };
        // `std` may panic at an order that is not total, and keeps every item. Here that is no fault.
        if let Err(panic) = catch_unwind(AssertUnwindSafe(sort))
            && is_comparing.get()
        {
            resume_unwind(panic);
        }
    }
}

struct Splitters<'a, T, F> {
    /// A power of two of them, in order. The last shares the bucket of its equals with all that is greater.
    splitters: Vec<T>,
    order: &'a ByComparison<F>,
}

impl<T: Copy + Sync, F: Fn(T, T) -> Ordering + Sync> Split<T> for Splitters<'_, T, F> {
    #[inline(always)]
    fn buckets<const N: usize>(&self, items: [T; N]) -> [u8; N] {
        let (mut below, mut step) = ([0; N], self.splitters.len() / 2);
        while step > 0 {
            for (below, &item) in below.iter_mut().zip(&items) {
                let is_above = self.order.precedes(self.splitters[*below + step - 1], item);
                *below = select_unpredictable(is_above, *below + step, *below);
            }
            step /= 2;
        }
        std::array::from_fn(|i| {
            2 * below[i] as u8 + u8::from(!self.order.precedes(items[i], self.splitters[below[i]]))
        })
    }

    fn is_settled(&self, bucket: usize) -> bool {
        bucket % 2 == 1 && bucket / 2 + 1 < self.splitters.len()
    }
}
