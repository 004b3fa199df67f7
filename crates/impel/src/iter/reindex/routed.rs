use super::look_up::{describe_at_indices, item_at};
use super::pieces::{Load, write_chunks};
use super::routes::Route;
use crate::cpu::Chunk;
use crate::iter::{Chain, Cursor, ExactChain, IndexedChain, Mode, Promised, Sink, range};
use crate::plan::{Node, Plan, Window};
use crate::{Device, Error, Result};

/// A view that computes its own indices. See [`Reindex`](super::Reindex).
#[must_use = "a chain does nothing until it is consumed"]
#[derive(Clone, Copy)]
pub struct Routed<C, R> {
    pub(super) base: C,
    /// The number of positions, or what is wrong with the view.
    pub(super) len: Result<usize, &'static str>,
    /// It leads from each into the base. Unless that is `Clone`, and so can be evaluated twice, no two lead to one item.
    pub(super) route: R,
}

impl<M: Mode, C: IndexedChain<M>, R: Route> Chain<M> for Routed<C, R> {
    type Item = C::Item;
    const IS_FILTERED: bool = false;

    fn runner(&self) -> &Device {
        self.base.runner()
    }

    fn positions(&self) -> usize {
        self.len.unwrap_or(0)
    }

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.len.map_err(|flaw| Error::Unsupported(flaw.into()))?;
        range::describe(0usize, &window, plan);
        let route = plan.operator_of::<M>(&(), || Ok(self.route.describe()))?;
        plan.nodes.push(Node::Map(route));
        describe_at_indices(&self.base, R::IS_SCATTERED, plan)
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        let route = self.route;
        // SAFETY: each position comes once, and the route is as its field says.
        Promised(move |index| unsafe { item_at(&self.base, chunk, route.index(chunk.start + index)) })
    }

    #[inline(always)]
    fn write_itself<S: Sink<Item = C::Item>>(
        &self,
        open: impl FnOnce(usize) -> Result<S>,
    ) -> Option<Result<()>> {
        let load = match self.base.as_host_slice() {
            Some(_) if R::IS_SCATTERED => Load::Coarse,
            Some(_) => Load::Light,
            None => Load::Unknown,
        };
        // SAFETY: the chunk is one of this pass, and the route is as its field says.
        write_chunks(self, load, open, |view, chunk, sink| unsafe {
            view.route.write(&view.base, chunk, sink)
        })
    }
}

impl<M: Mode, C: IndexedChain<M>, R: Route> ExactChain<M> for Routed<C, R> {}
impl<M: Mode, C: IndexedChain<M>, R: Route> IndexedChain<M> for Routed<C, R> {}
