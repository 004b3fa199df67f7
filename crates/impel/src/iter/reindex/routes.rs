//! The indices of the views that compute their own.

use impel_ir::language::{Method, name};
use impel_ir::trace::Value;

use crate::cpu::Chunk;
use crate::iter::rule::Rule;
use crate::iter::{Chain, Cursor, ExactChain, IndexedChain, Mode, Promised, range};
use crate::operator::Description;
use crate::plan::{Plan, Window};
use crate::random::Permutation;
use crate::{Device, Error, Result};

/// The positions of a view.
#[derive(Clone)]
pub struct Positions {
    pub(super) device: Device,
    /// Their number, or what is wrong with the view.
    pub(super) len: Result<usize, &'static str>,
}

impl<M: Mode> Chain<M> for Positions {
    type Item = usize;
    const IS_FILTERED: bool = false;

    fn runner(&self) -> &Device {
        &self.device
    }

    fn positions(&self) -> usize {
        self.len.unwrap_or(0)
    }

    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.len.map_err(|flaw| Error::Unsupported(flaw.into()))?;
        range::describe(0usize, &window, plan);
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<usize> {
        let start = chunk.start;
        Promised(move |index| Some(start + index))
    }
}

impl<M: Mode> ExactChain<M> for Positions {}
impl<M: Mode> IndexedChain<M> for Positions {}

macro_rules! arithmetic_routes {
    ($($route:ident: $operator:tt),*) => {$(
        #[derive(Clone, Copy)]
        pub struct $route(pub(super) usize);

        impl Rule<usize> for $route {
            type Output = usize;

            #[inline(always)]
            fn apply(self, position: usize) -> usize {
                position $operator self.0
            }

            fn describe(self) -> Description {
                Description::capturing(&self.0, |_, arguments| Some(arguments[1].field(0) $operator arguments[0]))
            }
        }
    )*};
}

arithmetic_routes!(Stride: *, Stretch: /, Wrap: %);

impl Rule<usize> for Permutation {
    type Output = usize;

    #[inline(always)]
    fn apply(self, position: usize) -> usize {
        self.get_unchecked(position)
    }

    fn describe(self) -> Description {
        Description::capturing(&self, |_, arguments: &[Value]| {
            <Self as Method<{ name("get_unchecked") }>>::trace(&[arguments[0], arguments[1].field(0)])
        })
    }
}
