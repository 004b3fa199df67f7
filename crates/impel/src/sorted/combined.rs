//! Runs a merge or a set operation.

use std::marker::PhantomData;

use super::combine::Marker;
use super::{Merge, Operation, Order, SetOperation, Sorted};
use crate::iter::{self, Collection, Data, Destination, Mode, Sink, gpu_of};
use crate::plan::{Part, Plan};
use crate::{Error, IndexedChain, Result, cpu, gpu};

/// A merge or a set operation, which runs when its items are stored or counted. Both inputs must be in one order.
///
/// A set operation takes room for its longest possible result, and waits for the length. A merge does not wait.
#[must_use = "this does nothing until its items are stored or counted"]
pub struct Combined<S, B, Kind> {
    pub(super) first: S,
    pub(super) second: B,
    pub(super) operation: Operation,
    pub(super) kind: PhantomData<Kind>,
}

#[impel_macros::profiled]
impl<M: Mode, T: Data<M>, C, O, B, Kind: Marker> Combined<Sorted<C, O, M>, B, Kind>
where
    C: IndexedChain<M, Item = T> + Clone,
    O: Order<T, M>,
    B: IndexedChain<M, Item = T> + Clone,
{
    /// Stores the items in a new vector.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([1, 3].par().assume_sorted().merge([2].par()).collect()?, [1, 2, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn collect(self) -> Result<M::Vec<T>>
    where
        M::Vec<T>: Collection<T, M>,
    {
        self.collect_as()
    }

    /// Stores the halves of each pair in two new vectors.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let prices = [(1, 0.5), (2, 9.0)].par().assume_sorted_by_key(|(id, _)| id);
    /// assert_eq!(prices.union([(2, 7.0), (3, 1.0)].par()).unzip()?, (vec![1, 2, 3], vec![0.5, 9.0, 1.0]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn unzip<K, V>(self) -> Result<(M::Vec<K>, M::Vec<V>)>
    where
        T: Pair<First = K, Second = V>,
        (M::Vec<K>, M::Vec<V>): Collection<T, M>,
    {
        self.collect_as()
    }

    /// Replaces the contents of `vec` with the items, reusing its memory.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut common = vec![7; 5];
    /// [1, 3].par().assume_sorted().intersection([3].par()).collect_into_vec(&mut common)?;
    /// assert_eq!(common, [3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn collect_into_vec(self, vec: &mut M::Vec<T>) -> Result<()>
    where
        M::Vec<T>: Collection<T, M>,
    {
        vec.check_device(self.first.items.runner())?;
        self.fill(vec).map(drop)
    }

    /// The number of items, none of which is stored.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// assert_eq!(dev.range(0..1000).assume_sorted().intersection(dev.range(900..2000)).count()?, 100);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn count(self) -> Result<usize> {
        let plan = &mut Plan::default();
        let inputs = self.describe(plan)?;
        match self.operation {
            Operation::Merge => Ok(plan.len),
            Operation::Set(_) => self.run(plan, inputs, Nowhere(PhantomData)),
        }
    }

    fn collect_as<V: Collection<T, M>>(self) -> Result<V> {
        let mut vec = V::empty(self.first.items.runner());
        let len = self.fill(&mut vec)?;
        iter::trimmed(vec, len)
    }

    #[inline(always)]
    fn fill(&self, vec: &mut impl Collection<T, M>) -> Result<usize> {
        let mut plan = Plan::default();
        let inputs = self.describe(&mut plan)?;
        let len = self.store(&mut plan, inputs, vec.slots(self.operation.longest(inputs.lens))?)?;
        drop(plan);
        // SAFETY: the pass has written that many, or poisoned them all.
        unsafe { vec.assume_filled(len) };
        Ok(len)
    }

    #[inline(always)]
    fn describe<'a>(&'a self, plan: &mut Plan<'a>) -> Result<gpu::TwoChains> {
        let inputs = super::describe_both(&self.first.items, &self.second, &self.first.order, plan)?;
        let [first, second] = inputs.lens;
        let too_long = || Error::Unsupported(format!("a merge of {first} and {second} items"));
        plan.len = first.checked_add(second).ok_or_else(too_long)?;
        Ok(inputs)
    }

    /// `sink` must be as long as the longest result.
    #[inline(always)]
    fn store<'a>(
        &self,
        plan: &mut Plan<'a>,
        inputs: gpu::TwoChains,
        sink: impl Sink<Item = T> + 'a,
    ) -> Result<usize> {
        let room = self.operation.longest(inputs.lens);
        sink.describe(room, Part::default(), plan)?;
        // Unsorted inputs may give more.
        Ok(self.run(plan, inputs, sink)?.min(room))
    }

    /// Writes as many items as `sink` has room for, and counts them all.
    #[inline(always)]
    fn run(&self, plan: &Plan<'_>, inputs: gpu::TwoChains, sink: impl Sink<Item = T>) -> Result<usize> {
        let (Sorted { items, order, .. }, operation) = (&self.first, self.operation);
        if let Some(gpu) = gpu_of::<M>(items.runner()) {
            return gpu::combine(
                gpu,
                plan,
                gpu::Combination { inputs, ty: T::TYPE, operation, room: sink.room() },
            );
        }
        // SAFETY: both chains and the sink are described, and the chains are `Clone`.
        let both = unsafe { cpu::Inputs::new(items, &self.second, order) };
        if Kind::IS_MERGE {
            return iter::on_host::<M, _>(items.runner(), plan, None, |chunks| {
                both.merge(chunks, sink).map(|()| plan.len)
            });
        }
        let Operation::Set(keeps) = operation else { unreachable!("a merge has its own marker") };
        iter::on_host::<M, _>(items.runner(), plan, Some(size_of::<T>()), |chunks| {
            both.select(chunks, keeps, sink)
        })
    }
}

#[impel_macros::profiled]
impl<M: Mode, T: Data<M>, C, O, B> Combined<Sorted<C, O, M>, B, Merge>
where
    C: IndexedChain<M, Item = T> + Clone,
    O: Order<T, M>,
    B: IndexedChain<M, Item = T> + Clone,
{
    /// Stores the items in a vector or slice that is as long as both inputs, or for tuples, a tuple of those.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut all = vec![0; 4];
    /// [1, 3].par().assume_sorted().merge([2].par()).write_to(&mut all[1..])?;
    /// assert_eq!(all, [0, 1, 2, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn write_to(self, mut destination: impl Destination<T, M>) -> Result<()> {
        let (sink, plan) = (destination.sink(), &mut Plan::default());
        let inputs = self.describe(plan)?;
        self.store(plan, inputs, sink).map(drop)
    }
}

#[impel_macros::profiled]
impl<M: Mode, T: Data<M>, C, O, B> Combined<Sorted<C, O, M>, B, SetOperation>
where
    C: IndexedChain<M, Item = T> + Clone,
    O: Order<T, M>,
    B: IndexedChain<M, Item = T> + Clone,
{
    /// Stores the items at the start of `destination` and counts them, as [`Split::compact_to`](crate::Split::compact_to)
    /// does for a chain.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut common = vec![9; 3];
    /// assert_eq!([1, 3].par().assume_sorted().intersection([3].par()).compact_to(&mut common[1..])?, 1);
    /// assert_eq!(common, [9, 3, 9]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn compact_to(self, mut destination: impl Destination<T, M>) -> Result<usize> {
        let (sink, plan) = (destination.sink(), &mut Plan::default());
        let inputs = self.describe(plan)?;
        iter::Target::Filled.describe(sink, plan)?;
        iter::check_room(self.run(plan, inputs, sink)?, sink.room())
    }
}

/// A sink with no room.
#[derive(Clone, Copy)]
struct Nowhere<T>(PhantomData<fn(T)>);

impl<T: Copy> Sink for Nowhere<T> {
    type Item = T;

    fn room(self) -> usize {
        0
    }

    fn describe<'a>(self, len: usize, _: Part, _: &mut Plan<'a>) -> Result<()>
    where
        Self: 'a,
    {
        Error::check_lengths(len, 0)
    }

    unsafe fn write(self, _: usize, _: T) {}
}

/// A tuple of two.
#[diagnostic::on_unimplemented(message = "only pairs can be unzipped, not items of type `{Self}`")]
pub trait Pair {
    type First;
    type Second;
}

impl<A, B> Pair for (A, B) {
    type First = A;
    type Second = B;
}
