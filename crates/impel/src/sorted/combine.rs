//! Merge and the set operations.

use std::marker::PhantomData;

use super::{Order, Sorted};
use crate::iter::{self, Collection, Data, Destination, Mode, Sink, gpu_of};
use crate::plan::{Part, Plan};
use crate::{Element, Error, IndexedChain, IntoChain, Result, cpu, gpu};

/// Which items a set operation keeps, once it has paired the copies of each key in order.
#[derive(Clone, Copy, Hash, Element)]
pub(crate) struct Keeps {
    /// The first input's item of each pair.
    pub(crate) paired: bool,
    /// The items of the first input that are in no pair.
    pub(crate) first: bool,
    /// Those of the second.
    pub(crate) second: bool,
}

#[derive(Clone, Copy, Hash)]
pub(crate) enum Operation {
    Merge,
    Set(Keeps),
}

impl Operation {
    /// The longest result for inputs of these lengths.
    fn longest(self, [first, second]: [usize; 2]) -> usize {
        match self {
            Self::Set(Keeps { first: false, .. }) => first.min(second),
            Self::Set(Keeps { second: false, .. }) => first,
            _ => first + second,
        }
    }
}

/// Marks the [`Combined`] whose length is known before it runs.
pub enum Merge {}

/// Marks those whose length is not.
pub enum SetOperation {}

impl<M: Mode, C: IndexedChain<M> + Clone, O: Order<C::Item, M>> Sorted<C, O, M> {
    /// All the items of both, in order. Of equal items, this chain's come first.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (a, b) = (dev.upload(&[1, 4, 4])?, dev.upload(&[2, 4])?);
    /// assert_eq!(a.iter().assume_sorted().merge(&b).collect()?.to_vec()?, [1, 2, 4, 4, 4]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "merge_by_key")]
    pub fn merge<Via, B>(self, other: B) -> Combined<Self, B::Chain, Merge>
    where
        B: IntoChain<M, Via, Chain: IndexedChain<M, Item = C::Item> + Clone>,
    {
        Combined { first: self, second: other.into_chain(), operation: Operation::Merge, kind: PhantomData }
    }

    /// All of this chain's items, and those of `other` that it lacks. Of a key that is here `m` times and there `n`
    /// times, those are the last `n - m`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([1, 1, 2].par().assume_sorted().union([1, 3].par()).collect()?, [1, 1, 2, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("set_union", "set_union_by_key"))]
    pub fn union<Via, B>(self, other: B) -> Combined<Self, B::Chain, SetOperation>
    where
        B: IntoChain<M, Via, Chain: IndexedChain<M, Item = C::Item> + Clone>,
    {
        self.keeping(other.into_chain(), Keeps { paired: true, first: true, second: true })
    }

    /// This chain's items that `other` has too. Of a key that is there `n` times, they are the first `n`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([1, 1, 2].par().assume_sorted().intersection([1, 3].par()).collect()?, [1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("set_intersection", "set_intersection_by_key"))]
    pub fn intersection<Via, B>(self, other: B) -> Combined<Self, B::Chain, SetOperation>
    where
        B: IntoChain<M, Via, Chain: IndexedChain<M, Item = C::Item> + Clone>,
    {
        self.keeping(other.into_chain(), Keeps { paired: true, first: false, second: false })
    }

    /// This chain's items that `other` lacks. Of a key that is there `n` times, they are all but the first `n`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([1, 1, 2].par().assume_sorted().difference([1, 3].par()).collect()?, [1, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("set_difference", "set_difference_by_key"))]
    pub fn difference<Via, B>(self, other: B) -> Combined<Self, B::Chain, SetOperation>
    where
        B: IntoChain<M, Via, Chain: IndexedChain<M, Item = C::Item> + Clone>,
    {
        self.keeping(other.into_chain(), Keeps { paired: false, first: true, second: false })
    }

    /// The [`difference`](Self::difference) of each from the other, in order.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([1, 1, 2].par().assume_sorted().symmetric_difference([1, 3].par()).collect()?, [1, 2, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("set_symmetric_difference", "set_symmetric_difference_by_key"))]
    pub fn symmetric_difference<Via, B>(self, other: B) -> Combined<Self, B::Chain, SetOperation>
    where
        B: IntoChain<M, Via, Chain: IndexedChain<M, Item = C::Item> + Clone>,
    {
        self.keeping(other.into_chain(), Keeps { paired: false, first: true, second: true })
    }

    fn keeping<B>(self, second: B, keeps: Keeps) -> Combined<Self, B, SetOperation> {
        Combined { first: self, second, operation: Operation::Set(keeps), kind: PhantomData }
    }
}

/// A merge or a set operation, which runs when its items are stored or counted. Both inputs must be in one order.
///
/// A set operation takes room for its longest possible result, and waits for the length. A merge does not wait.
#[must_use = "this does nothing until its items are stored or counted"]
pub struct Combined<S, B, Kind> {
    first: S,
    second: B,
    operation: Operation,
    kind: PhantomData<Kind>,
}

#[impel_macros::profiled]
impl<M: Mode, T: Data<M>, C, O, B, Kind> Combined<Sorted<C, O, M>, B, Kind>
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
            Operation::Set(_) => self.run(plan, inputs, 0, |_, _| {}),
        }
    }

    fn collect_as<V: Collection<T, M>>(self) -> Result<V> {
        let mut vec = V::empty(self.first.items.runner());
        let len = self.fill(&mut vec)?;
        iter::trimmed(vec, len)
    }

    fn fill(&self, vec: &mut impl Collection<T, M>) -> Result<usize> {
        let mut plan = Plan::default();
        let inputs = self.describe(&mut plan)?;
        let len = self.store(&mut plan, inputs, vec.slots(self.operation.longest(inputs.lens))?)?;
        drop(plan);
        // SAFETY: the pass has written that many, or poisoned them all.
        unsafe { vec.assume_filled(len) };
        Ok(len)
    }

    fn describe<'a>(&'a self, plan: &mut Plan<'a>) -> Result<gpu::TwoChains> {
        let inputs = super::describe_both(&self.first.items, &self.second, &self.first.order, plan)?;
        let [first, second] = inputs.lens;
        let too_long = || Error::Unsupported(format!("a merge of {first} and {second} items"));
        plan.len = first.checked_add(second).ok_or_else(too_long)?;
        Ok(inputs)
    }

    /// `sink` must be as long as the longest result.
    fn store<'a>(
        &self,
        plan: &mut Plan<'a>,
        inputs: gpu::TwoChains,
        sink: impl Sink<Item = T> + 'a,
    ) -> Result<usize> {
        let room = self.operation.longest(inputs.lens);
        sink.describe(room, Part::default(), plan)?;
        // SAFETY: `run` writes each position below `room` at most once, and only on the CPU.
        let count =
            self.run(plan, inputs, room, move |position, item| unsafe { sink.write(position, item) })?;
        // Unsorted inputs may give more.
        Ok(count.min(room))
    }

    /// Writes as many items as there is `room` for, and counts them all.
    fn run(
        &self,
        plan: &Plan<'_>,
        inputs: gpu::TwoChains,
        room: usize,
        write: impl Fn(usize, T) + Copy + Sync,
    ) -> Result<usize> {
        let (Sorted { items, order, .. }, operation) = (&self.first, self.operation);
        if let Some(gpu) = gpu_of::<M>(items.runner()) {
            return gpu::combine(gpu, plan, gpu::Combination { inputs, ty: T::TYPE, operation, room });
        }
        // SAFETY: both chains are described, and are `Clone`.
        let merger = unsafe { cpu::Merger::new(items, &self.second, order) };
        let buffered = matches!(operation, Operation::Set(_)).then_some(size_of::<T>());
        iter::on_host::<M, _>(items.runner(), plan, buffered, |chunks| match operation {
            Operation::Merge => merger.merge(chunks, write).map(|()| plan.len),
            Operation::Set(keeps) => merger.select(chunks, keeps, room, write),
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
        // SAFETY: `run` writes each position below the room at most once, and only on the CPU.
        let write = move |position, item| unsafe { sink.write(position, item) };
        iter::check_room(self.run(plan, inputs, sink.room(), write)?, sink.room())
    }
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
