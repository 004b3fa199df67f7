use std::mem;

use crate::cpu::{self, Sharing};
use crate::device::{Access, Backend, Use};
use crate::iter::{Column, Data, Equate, IterMut, Mode, Repeat, describe_in, gpu_of, on_host, store_where};
use crate::plan::{Output, Part, Plan, Window};
use crate::{Chain, Error, ExactChain, InPlace, OnDevice, OnHost, Op, Result, gpu, op};

/// A longer rotation is worth sharing out, as is a reversal of half as much.
const MAX_SERIAL_BYTES: usize = 1 << 20;

/// Algorithms that move or replace the items of a vector or a mutable slice.
#[impel_macros::profiled]
pub trait Rearrange<T: Data<M>, M: Mode = OnDevice>: InPlace<T, M> {
    /// Turns the order of the items round. For a copy, use [`rev`](Chain::rev).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[1, 2, 3])?;
    /// v.reverse()?;
    /// assert_eq!(v.to_vec()?, [3, 2, 1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn reverse(&mut self) -> Result<()> {
        let mut items = self.items_mut();
        if gpu_of::<M>(items.runner()).is_none() && items.len() * size_of::<T>() <= MAX_SERIAL_BYTES / 2 {
            return update_on_host(items, |items| {
                items.reverse();
                Ok(())
            });
        }
        let [front, back] = items.ends(items.len() / 2);
        swap_all(front.zip(back.rev()))
    }

    /// Puts the items in a random order, with each as likely as any other. It may take scratch of one copy of them, and
    /// an eighth of a byte more for each.
    ///
    /// The order depends on `seed` and the length alone. So it is the same on every device, and vectors of any types
    /// that are shuffled with one seed stay in step.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let (mut there, mut here) = (Device::best()?.range(0..100u32).collect()?, Vec::from_iter(0..100));
    /// there.shuffle(7)?;
    /// here.par_mut().shuffle(7)?;
    /// assert!(there.to_vec()? == here && !here.is_sorted());
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn shuffle(&mut self, seed: u64) -> Result<()> {
        let chain = self.items_mut();
        let items = chain.0;
        if items.len < 2 || size_of::<T>() == 0 {
            return Ok(());
        }
        let device = items.usage.device;
        if let Some(gpu) = gpu_of::<M>(device) {
            let mut plan = Plan::default();
            let column = items.describe(Access::Update, &Window::whole(items.len), &mut plan);
            plan.len = items.len;
            plan.outputs.push(Output { column, part: Part::default() });
            return gpu::shuffle(gpu, device, plan, seed);
        }
        let is_parallel = matches!(device.backend(), Backend::Host { parallel: true });
        let sharing = if is_parallel { Sharing::Free } else { Sharing::None };
        update_on_host(chain, |items| cpu::shuffle(items, seed, device, sharing))
    }

    /// Sets each item that is `==` to `old` to `new`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut text = Device::best()?.upload(b"a b c")?;
    /// text.replace(b' ', b'_')?;
    /// assert_eq!(text.to_vec()?, b"a_b_c");
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn replace(&mut self, old: T, new: T) -> Result<()>
    where
        T: Equate<M>,
    {
        let mut items = self.items_mut();
        let (items, place) = items.in_place();
        let Some(gpu) = gpu_of::<M>(place.usage.device) else {
            let equal = T::equal();
            let is_old = move |item| M::value::<bool>(equal(M::argument::<T>(item), M::argument::<T>(old)));
            return replace_on_host(&items, place, is_old, new);
        };
        let olds = Repeat::<T, M>::new(items.runner(), old, items.len());
        store_where(
            gpu,
            items.zip(olds).map::<bool, _>(T::differ()).map(M::own::<bool, bool>(op!(|differs| !differs))),
            new,
            place,
        )
    }

    /// Sets each item for which `op` is true to `new`. For a copy, or to go by a stencil, use [`map`](Chain::map).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = [1.0, f32::NAN];
    /// v.par_mut().replace_if(|x| x.is_nan(), 0.0)?;
    /// assert_eq!(v, [1.0, 0.0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("replace_copy", "replace_copy_if"))]
    fn replace_if(&mut self, op: impl Op<T, bool, M>, new: T) -> Result<()> {
        let mut items = self.items_mut();
        let (items, place) = items.in_place();
        let answers = items.map::<bool, _>(&op);
        match gpu_of::<M>(place.usage.device) {
            Some(gpu) => store_where(gpu, answers, new, place),
            None => {
                replace_on_host(&answers, place, |item| M::value::<bool>(op(M::argument::<T>(item))), new)
            }
        }
    }
}

impl<T: Data<M>, M: Mode, V: InPlace<T, M>> Rearrange<T, M> for V {}

/// Runs a pass that changes the items, on the CPU that has them.
#[inline(always)]
fn update_on_host<M: Mode, T: Data<M>>(
    items: IterMut<'_, T, M>,
    pass: impl FnOnce(&mut [T]) -> Result<()>,
) -> Result<()> {
    let items = items.0;
    let slice: &mut [T] = match items.len {
        // An empty slice of foreign memory may have no address.
        0 => &mut [],
        // SAFETY: the chain stood for an exclusive borrow of these items.
        len => unsafe { std::slice::from_raw_parts_mut(items.host_pointer(0), len) },
    };
    let pass = move || pass(slice);
    if M::IS_HOST {
        pass()
    } else {
        items.usage.device.on_host(&[Use { access: Access::Update, ..items.usage }], pass)
    }
}

/// `reads` is a chain over the items, with any operator that `is_replaced` calls.
#[inline(always)]
fn replace_on_host<M: Mode, T: Data<M>>(
    reads: &impl Chain<M>,
    items: Column<'_, T, M>,
    is_replaced: impl Fn(T) -> bool + Sync,
    new: T,
) -> Result<()> {
    let plan = &mut Plan::default();
    describe_in(reads, plan)?;
    items.describe(Access::Update, &Window::whole(items.len), plan);
    // SAFETY: the items are the host's, and the borrow is exclusive.
    on_host::<M, _>(reads.runner(), plan, None, |chunks| unsafe {
        cpu::replace(chunks, items.start, is_replaced, new)
    })
}

/// Moves the first `count` items to the end, in place. The CPU has them, and there are at least that many.
#[inline]
pub(crate) fn rotate_on_host<M: Mode, T: Data<M>>(items: IterMut<'_, T, M>, count: usize) -> Result<()> {
    let is_parallel = matches!(items.runner().backend(), Backend::Host { parallel: true });
    update_on_host(items, |items| {
        if is_parallel && size_of_val(items) > MAX_SERIAL_BYTES {
            return cpu::rotate(items, count);
        }
        items.rotate_left(count);
        Ok(())
    })
}

/// Exchanges what the references of each pair point to.
pub(crate) fn swap_all<'a, 'b, M: Mode, T: 'a + 'b>(
    pairs: impl Chain<M, Item = (&'a mut T, &'b mut T)>,
) -> Result<()> {
    pairs.for_each(M::own::<(&mut T, &mut T), ()>(op!(|(a, b)| mem::swap(a, b))))
}

/// What a device's vectors and slices have as methods of their own.
#[impel_macros::profiled]
impl<T: Data<OnHost>> IterMut<'_, T, OnHost> {
    /// Exchanges the items with those of `other`, which must be as long.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let (mut a, mut b) = ([1, 2], [3, 4]);
    /// a.par_mut().swap_with_slice(&mut b)?;
    /// assert_eq!((a, b), ([3, 4], [1, 2]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn swap_with_slice(&mut self, other: &mut [T]) -> Result<()> {
        swap_all(self.reborrow().zip(other))
    }

    /// Moves the first `count` items to the end.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = [1, 2, 3];
    /// v.par_mut().rotate_left(1)?;
    /// assert_eq!(v, [2, 3, 1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn rotate_left(&mut self, count: usize) -> Result<()> {
        self.staying(count)?;
        rotate_on_host(self.reborrow(), count)
    }

    /// Moves the last `count` items to the start.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = [1, 2, 3];
    /// v.par_mut().rotate_right(1)?;
    /// assert_eq!(v, [3, 1, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn rotate_right(&mut self, count: usize) -> Result<()> {
        self.rotate_left(self.staying(count)?)
    }

    fn staying(&self, count: usize) -> Result<usize> {
        let len = self.len();
        len.checked_sub(count).ok_or(Error::RangeOutOfRange { start: 0, end: count, len })
    }
}
