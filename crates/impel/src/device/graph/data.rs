//! The vectors that a graph is lent.

use std::ptr;
use std::sync::{Arc, Weak};

use smallvec::SmallVec;

use super::refusal;
use crate::memory::Allocation;
use crate::{DeviceVec, Element, Result};

/// What recorded calls work on, or return: a [`DeviceVec`], a [`DeviceValue`](crate::DeviceValue) or
/// [`Segments`](crate::Segments), or references, tuples, arrays and `Vec`s of those.
///
/// ```
/// # use impel::prelude::*;
/// let dev = Device::best()?;
/// let (table, mut out) = (dev.upload(&[1, 2])?, dev.upload(&[0, 0])?);
/// dev.record(&mut (&table, &mut out), |(table, out)| out.copy_from(&**table))?;
/// assert_eq!(out.to_vec()?, [1, 2]);
/// # Ok::<(), impel::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    note = "a graph works on whole vectors, and returns them; a result that the host has would need a wait"
)]
pub trait GraphData {
    /// Its parameter cannot be named elsewhere, so no other crate can implement it.
    #[doc(hidden)]
    fn list<'a>(&'a self, listing: &mut Listing<'a>);
}

/// The allocation and the length of each vector of some data.
pub struct Listing<'a>(SmallVec<[(&'a Arc<Allocation>, usize); 16]>);

impl<'a> Listing<'a> {
    pub(super) fn of(data: &'a impl GraphData) -> Self {
        let mut listing = Self(SmallVec::new());
        data.list(&mut listing);
        listing
    }

    pub(super) fn allocations(&self) -> impl Iterator<Item = &'a Arc<Allocation>> {
        self.0.iter().map(|&(allocation, _)| allocation)
    }
}

/// A listing that can outlive its vectors. It keeps their identities from being used again, but not their memory.
pub(super) struct Outline(Vec<(Weak<Allocation>, usize)>);

impl Outline {
    pub(super) fn of(listing: &Listing<'_>) -> Self {
        Self(listing.0.iter().map(|&(allocation, len)| (Arc::downgrade(allocation), len)).collect())
    }

    pub(super) fn check(&self, listing: &Listing<'_>, change: &str) -> Result<()> {
        let is_same = |((was, old_len), (is, len)): (&(Weak<_>, _), &(&Arc<_>, _))| {
            ptr::eq(was.as_ptr(), Arc::as_ptr(is)) && old_len == len
        };
        if self.0.len() == listing.0.len() && self.0.iter().zip(&listing.0).all(is_same) {
            return Ok(());
        }
        refusal(format!("a vector of the data {change}"))
    }
}

impl<T: Element> GraphData for DeviceVec<T> {
    fn list<'a>(&'a self, listing: &mut Listing<'a>) {
        listing.0.push((self.allocation(), self.len()));
    }
}

macro_rules! through {
    ($($reference:ty),*) => {$(
        impl<T: GraphData + ?Sized> GraphData for $reference {
            fn list<'a>(&'a self, listing: &mut Listing<'a>) {
                (**self).list(listing);
            }
        }
    )*};
}

through!(&T, &mut T);

macro_rules! each_of {
    ($([$($parameters:tt)*] $collection:ty),*) => {$(
        impl<T: GraphData, $($parameters)*> GraphData for $collection {
            fn list<'a>(&'a self, listing: &mut Listing<'a>) {
                self.iter().for_each(|part| part.list(listing));
            }
        }
    )*};
}

each_of!([] [T], [const N: usize] [T; N], [] Vec<T>);

macro_rules! tuples {
    () => {
        impl GraphData for () {
            fn list<'a>(&'a self, _: &mut Listing<'a>) {}
        }
    };
    ($first:ident $($rest:ident)*) => {
        impl<$first: GraphData, $($rest: GraphData),*> GraphData for ($first, $($rest),*) {
            #[expect(non_snake_case, reason = "each field is named as its type")]
            fn list<'a>(&'a self, listing: &mut Listing<'a>) {
                let ($first, $($rest),*) = self;
                $first.list(listing);
                $($rest.list(listing);)*
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);
