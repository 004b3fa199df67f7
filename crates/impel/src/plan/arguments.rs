//! The values that a kernel is launched with, and their types.

use impel_ir::Layout;
use smallvec::SmallVec;

use crate::Element;

/// An element type.
#[derive(Clone, Copy, Hash)]
pub struct Type {
    pub(crate) size: usize,
    pub(crate) layout: fn() -> Layout,
}

impl Type {
    pub(crate) const fn of<T: Element>() -> Self {
        Self { size: size_of::<T>(), layout: T::layout }
    }

    /// At least the size of a pair of this and a `u64`, however the two are aligned.
    pub(crate) fn size_with_count(self) -> usize {
        (self.size + size_of::<u64>()).next_multiple_of(1 << self.size.max(1).trailing_zeros().max(4))
    }

    /// A type that only the CPU meets, and so only by its size.
    pub(crate) const fn opaque<T>() -> Self {
        Self { size: size_of::<T>(), layout: <()>::layout }
    }
}

/// A value among the arguments.
#[derive(Clone, Copy, Hash)]
pub struct Argument {
    pub(crate) ty: Type,
    pub(crate) offset: u32,
}

/// Values, as a kernel will read them.
#[derive(Default)]
pub struct Arguments(pub(crate) SmallVec<[u8; 128]>);

impl Arguments {
    /// Where a value with this alignment goes if the arguments so far end at `end`.
    #[inline]
    pub(crate) fn place(end: u32, align: u32) -> u32 {
        end.next_multiple_of(align.min(16))
    }

    pub(crate) fn push<T: Element>(&mut self, value: &T) -> Argument {
        self.push_or_zero(Some(value))
    }

    #[inline]
    pub(crate) fn push_or_zero<T: Element>(&mut self, value: Option<&T>) -> Argument {
        let offset = Self::place(self.0.len() as u32, align_of::<T>() as u32);
        (self.0.len()..offset as usize).for_each(|_| self.0.push(0));
        self.0.reserve(size_of::<T>());
        // SAFETY: there is room for the zeros. `resize` would write them one by one.
        unsafe {
            self.0.as_mut_ptr().add(offset as usize).write_bytes(0, size_of::<T>());
            self.0.set_len(offset as usize + size_of::<T>());
        }
        if let Some(value) = value {
            write_scalars(value, &mut self.0[offset as usize..]);
        }
        Argument { ty: Type::of::<T>(), offset }
    }

    /// The value of an argument that is an address or a length.
    pub(crate) fn word(&self, argument: Argument) -> u64 {
        u64::from_le_bytes(*self.0[argument.offset as usize..].first_chunk().expect("the argument is a word"))
    }
}

/// Copies all of `value` but its padding, which is not bytes.
pub(crate) fn write_scalars<T: Element>(value: &T, bytes: &mut [u8]) {
    T::scalars(0, &mut |offset, size| {
        // SAFETY: `Element` promises a scalar there, and a scalar's bytes are all initialised.
        let scalar =
            unsafe { std::slice::from_raw_parts((&raw const *value).cast::<u8>().add(offset), size) };
        bytes[offset..offset + size].copy_from_slice(scalar);
    });
}
