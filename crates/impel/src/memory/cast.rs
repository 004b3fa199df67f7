//! Plain data seen as other plain data, by bytemuck's rules.

use std::any::type_name;
use std::marker::PhantomData;

use bytemuck::{AnyBitPattern, NoUninit, Pod, TransparentWrapper, Zeroable};
use impel_ir::{Field, Layout, Plain, Scalar};

use crate::{DeviceSlice, DeviceSliceMut, Element, Error, Result};

impl<'a, T: Element + NoUninit> DeviceSlice<'a, T> {
    /// The same bytes as items of another type, with no copy. They must be aligned for it, and a whole number of it.
    /// Needs the `bytemuck` feature.
    ///
    /// ```
    /// use impel::prelude::*;
    ///
    /// let coordinates = Device::best()?.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
    /// let points = coordinates.as_slice().cast::<[f32; 2]>()?;
    /// assert_eq!(points.iter().map(op!(|[x, y]| x * y)).sum()?, 14.0);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "reinterpret_cast")]
    pub fn cast<U: Element + AnyBitPattern>(self) -> Result<DeviceSlice<'a, U>> {
        const { assert!(size_of::<U>() > 0, "nothing can be cast to items of no size") };
        let Self { device, allocation, ptr, len, is_whole, .. } = self;
        let (bytes, size, align) = (len * size_of::<T>(), size_of::<U>(), align_of::<U>());
        let refuse = |flaw| Err(Error::Cast { to: type_name::<U>(), flaw });
        if !bytes.is_multiple_of(size) {
            return refuse(format!("{bytes} bytes are no whole number of items of {size}"));
        }
        let ptr = match ptr.address().is_multiple_of(align as u64) {
            true => ptr.cast(),
            false if bytes == 0 => crate::DevicePtr::from_address(align as u64),
            false => return refuse(format!("the slice does not start at a multiple of {align} bytes")),
        };
        Ok(DeviceSlice { device, allocation, ptr, len: bytes / size, is_whole, items: PhantomData })
    }
}

impl<'a, T: Element + Pod> DeviceSliceMut<'a, T> {
    /// As [`DeviceSlice::cast`], to write.
    ///
    /// ```
    /// use impel::prelude::*;
    ///
    /// let mut words = Device::best()?.upload(&[0u32; 2])?;
    /// words.as_mut_slice().cast::<u8>()?.fill(1)?;
    /// assert_eq!(words.to_vec()?, [0x0101_0101; 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn cast<U: Element + Pod>(self) -> Result<DeviceSliceMut<'a, U>> {
        self.view.cast().map(DeviceSliceMut::new)
    }
}

/// Any of bytemuck's plain data as an element, for a type that you cannot derive [`Element`] for. Needs the
/// `bytemuck` feature.
///
/// Algorithms move it whole. An operator cannot reach its field, but `bytemuck::cast` turns it into an element of
/// the same size, and back.
///
/// ```
/// use std::num::Wrapping;
/// use bytemuck::TransparentWrapper;
/// use impel::{Opaque, prelude::*};
///
/// let mut v = Device::best()?.upload(Opaque::wrap_slice(&[Wrapping(5u32), Wrapping(3)]))?;
/// v.sort_by_key(op!(|item| bytemuck::cast::<_, u32>(item)))?;
/// assert_eq!(Opaque::peel_slice(&v.to_vec()?), [Wrapping(3), Wrapping(5)]);
/// # Ok::<(), impel::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Opaque<T>(pub T);

// SAFETY: it is transparent around `T`.
unsafe impl<T> TransparentWrapper<T> for Opaque<T> {}
// SAFETY: as above.
unsafe impl<T: Zeroable> Zeroable for Opaque<T> {}
// SAFETY: as above.
unsafe impl<T: Pod> Pod for Opaque<T> {}

impl<T> Plain for Opaque<T> {}

impl<T> Opaque<T> {
    /// The size of the integers that it is moved as.
    const UNIT: usize = if align_of::<T>() < 8 { align_of::<T>() } else { 8 };
}

// SAFETY: plain data has no padding and takes any bits, and its size is a multiple of its alignment.
unsafe impl<T: Pod + Send + Sync> Element for Opaque<T> {
    fn layout() -> Layout {
        let unit = Layout::from(Scalar::unsigned_of_size(Self::UNIT as u32));
        let layout = unit.array((size_of::<T>() / Self::UNIT) as u32);
        Layout::of_fields::<Self>(vec![Field { member: "bits".into(), offset: 0, layout }])
    }

    #[inline]
    fn scalars(offset: usize, visit: &mut impl FnMut(usize, usize)) {
        (0..size_of::<T>()).step_by(Self::UNIT).for_each(|start| visit(offset + start, Self::UNIT));
    }
}
