use std::mem;

use crate::cpu::{self, Sharing};
use crate::device::{Access, Backend};
use crate::iter::{Data, Equate, IterMut, Mode, Repeat, gpu_of, store_where};
use crate::memory::HostScratch;
use crate::plan::{Output, Part, Plan, Window};
use crate::{Chain, Error, ExactChain, InPlace, OnDevice, OnHost, Op, Par, Result, gpu, op};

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
        let [front, back] = items.ends(items.len() / 2);
        swap_all(front.zip(back.rev()))
    }

    /// Puts the items in a random order, with each as likely as any other. It takes scratch of one copy of them, and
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
        let items = self.items_mut().0;
        if items.len < 2 || size_of::<T>() == 0 {
            return Ok(());
        }
        let (device, mut plan) = (items.usage.device, Plan::default());
        let column = items.describe(Access::Update, &Window::whole(items.len), &mut plan);
        if let Some(gpu) = gpu_of::<M>(device) {
            plan.len = items.len;
            plan.outputs.push(Output { column, part: Part::default() });
            return gpu::shuffle(gpu, device, plan, seed);
        }
        let is_parallel = matches!(device.backend(), Backend::Host { parallel: true });
        let sharing = if is_parallel { Sharing::Free } else { Sharing::None };
        // SAFETY: the items are the host's, and the borrow is exclusive.
        device
            .on_host(&plan.uses(), || unsafe { cpu::shuffle(items, seed, HostScratch::new(device), sharing) })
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
        let olds = Repeat::<T, M>::new(items.runner(), old, items.len());
        store_where(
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
        store_where(items.map::<bool, _>(op), new, place)
    }
}

impl<T: Data<M>, M: Mode, V: InPlace<T, M>> Rearrange<T, M> for V {}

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
        // SAFETY: this chain stands for an exclusive borrow of these items.
        let items = unsafe { std::slice::from_raw_parts_mut(self.0.host_pointer(0), self.len()) };
        items[..count].par_mut().reverse()?;
        items[count..].par_mut().reverse()?;
        items.par_mut().reverse()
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
