use std::array;

use impel_ir::trace::Value;

use super::{Chain, Cursor, ExactChain, IndexedChain, Mode, Promised};
use crate::cpu::Chunk;
use crate::operator::Description;
use crate::plan::{Node, Plan, Window};
use crate::{Device, Result};

/// See [`Neighbours::windows`](super::Neighbours::windows).
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::{Iter, Windows};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let pairs: Windows<Iter<i32>, 2> = v.iter().windows();
/// assert_eq!(pairs.collect()?.to_vec()?, [[1, 2], [2, 3]]);
/// # Ok::<(), impel::Error>(())
/// ```
#[must_use = "a chain does nothing until it is consumed"]
#[derive(Clone, Copy)]
pub struct Windows<C, const N: usize>(pub(super) [C; N]);

impl<M: Mode, C: IndexedChain<M>, const N: usize> Chain<M> for Windows<C, N> {
    type Item = [C::Item; N];
    const IS_FILTERED: bool = false;

    fn runner(&self) -> &Device {
        self.0[0].runner()
    }

    fn positions(&self) -> usize {
        self.0[0].len().saturating_sub(N - 1)
    }

    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        for (offset, chain) in self.0.iter().enumerate() {
            let shifted = |position: usize| (position + offset).min(chain.len());
            let positions = shifted(window.positions.start)..shifted(window.positions.end);
            chain.describe(Window { positions, ..window }, plan)?;
        }
        let to_array =
            Description::built_in(|_, arguments| Some(Value::array(&arguments[1].field(0).items())));
        let operator = plan.operator(to_array);
        plan.nodes.extend([Node::Tuple(N as u32), Node::Map(operator)]);
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        // SAFETY: each clone's chunks are this pass's, moved by less than the positions that it has to spare.
        let cursors: [_; N] =
            array::from_fn(|offset| unsafe { self.0[offset].cursor(chunk.at(chunk.start + offset)) });
        let item = move |offset: usize, index| {
            // SAFETY: the caller's promise is passed on to each.
            unsafe { cursors[offset].item(index) }.expect("the chain has no gaps")
        };
        Promised(move |index| Some(array::from_fn(|offset| item(offset, index))))
    }
}

impl<M: Mode, C: IndexedChain<M>, const N: usize> ExactChain<M> for Windows<C, N> {}
impl<M: Mode, C: IndexedChain<M>, const N: usize> IndexedChain<M> for Windows<C, N> {}
