//! Walks along two sorted inputs, and puts what an operation keeps into slots.

use std::array::from_fn;
use std::hint::black_box;

use super::Inputs;
use super::lanes::{LANES, Lane, end_of_run};
use crate::IndexedChain;
use crate::cpu::tree::is_integer;
use crate::cpu::{Chunk, wide};
use crate::iter::{Data, Mode};
use crate::sorted::{Keeps, Order};

/// Fewer steps are not worth a round of all the lanes.
const MIN_STEPS: usize = 4;

/// A step takes the lesser of each input's next item. If they are equal, it takes both where `PAIRS` holds, as it
/// does for a set operation, and else the first.
impl<'a, M: Mode, T: Data<M>, A, B, O> Inputs<'a, A, B, O, M>
where
    A: IndexedChain<M, Item = T>,
    B: IndexedChain<M, Item = T>,
    O: Order<T, M>,
{
    /// Takes the lanes' steps in turn, until one of them is nearly at the end of an input. It keeps what the fields of
    /// [`Keeps`] with the same names say. As constants, they let each lane do with two registers.
    #[inline(always)]
    pub(super) fn interleave<const PAIRS: bool, const PAIRED: bool, const FIRST: bool, const SECOND: bool>(
        self,
        chunk: Chunk<'_>,
        lanes: &mut [Lane; LANES],
        put: impl Fn(usize, T),
    ) {
        // Each step moves on in one input or in both, so the moves tell how many steps there were of each kind.
        let kept = |i: usize, j: usize, steps: usize| {
            let times = |count: usize, is_kept| if is_kept { count } else { 0 };
            let unpaired =
                times(steps.wrapping_sub(j), FIRST).wrapping_add(times(steps.wrapping_sub(i), SECOND));
            unpaired.wrapping_add(times((i + j).wrapping_sub(steps), PAIRED))
        };
        self.apart(move |this| {
            while let steps @ MIN_STEPS.. =
                lanes.iter().fold(usize::MAX, |steps, lane| steps.min(lane.steps()))
            {
                let mut fronts: [_; LANES] = from_fn(|k| (lanes[k].i.start, lanes[k].j.start));
                let origins: [_; LANES] =
                    from_fn(|k| lanes[k].slot.wrapping_sub(kept(fronts[k].0, fronts[k].1, 0)));
                for step in 0..steps {
                    for ((i, j), origin) in fronts.iter_mut().zip(origins) {
                        let slot = origin.wrapping_add(kept(*i, *j, step));
                        let (on_i, on_j) =
                            this.step::<PAIRS>(chunk, (*i, *j), SECOND, |item| put(slot, item));
                        (*i, *j) = (*i + usize::from(on_i), *j + usize::from(on_j));
                    }
                }
                for (lane, ((i, j), origin)) in lanes.iter_mut().zip(fronts.into_iter().zip(origins)) {
                    (lane.i.start, lane.j.start, lane.slot) = (i, j, origin.wrapping_add(kept(i, j, steps)));
                }
            }
        });
    }

    /// Takes one lane to its end, and gives the slot after its last.
    #[inline(always)]
    pub(super) fn finish<const PAIRS: bool>(
        self,
        chunk: Chunk<'_>,
        lane: Lane,
        keeps: Keeps,
        put: impl Fn(usize, T),
    ) -> usize {
        self.apart(move |this| {
            let (is_lopsided, Lane { mut i, mut j, mut slot }) = (lane.is_lopsided(), lane);
            let (first, second) = this.readers(chunk);
            // By which inputs a step moves on in: the first counts one, and the second two.
            let kept = [false, keeps.first, keeps.second, keeps.paired].map(usize::from);
            loop {
                let is_last = i.is_empty() || j.is_empty();
                let (mut end_i, mut end_j) = if is_last { (i.end, j.end) } else { (i.start, j.start) };
                if !is_last && is_lopsided && i.len() > j.len() {
                    let b = second(j.start);
                    end_i = end_of_run::<T>(&i, |i| {
                        if PAIRS { this.is_less(first(i), b) } else { !this.is_less(b, first(i)) }
                    });
                } else if !is_last && is_lopsided {
                    let a = first(i.start);
                    end_j = end_of_run::<T>(&j, |j| this.is_less(second(j), a));
                }
                if keeps.first {
                    (0..end_i - i.start).for_each(|k| put(slot + k, first(i.start + k)));
                    slot += end_i - i.start;
                }
                if keeps.second {
                    (0..end_j - j.start).for_each(|k| put(slot + k, second(j.start + k)));
                    slot += end_j - j.start;
                }
                if is_last {
                    return slot;
                }
                (i.start, j.start) = (end_i, end_j);
                loop {
                    let (on_i, on_j) =
                        this.step::<PAIRS>(chunk, (i.start, j.start), true, |item| put(slot, item));
                    slot += if PAIRS { kept[usize::from(on_i) + 2 * usize::from(on_j)] } else { 1 };
                    (i.start, j.start) = (i.start + usize::from(on_i), j.start + usize::from(on_j));
                    if is_lopsided || i.is_empty() || j.is_empty() {
                        break;
                    }
                }
            }
        })
    }

    /// Gives `put` the item of the step at `i` and `j`, and says whether the step moves on in each input. To put every
    /// item into the next slot, kept or not, leaves no branch to mispredict.
    #[inline(always)]
    fn step<const PAIRS: bool>(
        self,
        chunk: Chunk<'_>,
        (i, j): (usize, usize),
        keeps_second: bool,
        put: impl FnOnce(T),
    ) -> (bool, bool) {
        let (first, second) = self.readers(chunk);
        let (a, b) = (first(i), second(j));
        let is_b_less = self.is_less(b, a);
        // A step must move on, even if each item is said to be less than the other.
        let on_j = is_b_less | (PAIRS && !self.is_less(a, b));
        // A long key is compared with branches, which the compiler would carry on into all that follows.
        let (is_b_less, on_j) =
            if size_of::<O::Key>() > 8 { black_box((is_b_less, on_j)) } else { (is_b_less, on_j) };
        let moves = (!is_b_less, on_j);
        let takes_b = is_b_less & keeps_second;
        match (self.first.as_host_slice(), self.second.as_host_slice()) {
            // SAFETY: the positions are inside the slices.
            (Some(first), Some(second)) if !is_integer::<T>() => unsafe {
                put(wide::select_place(takes_b, second.add(j), first.add(i)).read());
            },
            _ => put(wide::select(takes_b, b, a)),
        }
        moves
    }

    /// Runs `work` in a function that has the chains and the order as its parameters. That tells the compiler that no
    /// write changes them, so what they hold stays in registers.
    #[inline(always)]
    fn apart<R>(self, work: impl FnOnce(Inputs<'_, A, B, O, M>) -> R) -> R {
        #[inline(never)]
        fn call<A, B, O, R>(first: &A, second: &B, order: &O, work: impl FnOnce(&A, &B, &O) -> R) -> R {
            work(first, second, order)
        }
        call(self.first, self.second, self.order, |first, second, order| {
            work(Inputs { first, second, order, mode: self.mode })
        })
    }
}
