//! The vectors that a graph is lent.

use std::sync::{Arc, Weak};

use smallvec::SmallVec;

use super::refusal;
use crate::device::Access;
use crate::memory::Allocation;
use crate::{Device, DeviceVec, Element, Result};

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

/// The vectors of some data.
pub struct Listing<'a>(SmallVec<[Entry<&'a Arc<Allocation>>; 16]>);

#[derive(Clone, Copy)]
struct Entry<A> {
    allocation: A,
    len: usize,
    /// Whether it is behind a shared reference, of which there may be others.
    is_shared: bool,
}

impl<'a> Listing<'a> {
    pub(super) fn of(data: &'a impl GraphData) -> Self {
        let mut listing = Self(SmallVec::new());
        data.list(&mut listing);
        listing
    }

    pub(super) fn allocations(&self) -> impl Iterator<Item = &'a Arc<Allocation>> {
        self.0.iter().map(|entry| entry.allocation)
    }

    /// Those that nothing else can reach.
    pub(super) fn unshared(&self) -> impl Iterator<Item = &'a Arc<Allocation>> {
        self.0.iter().filter(|entry| !entry.is_shared).map(|entry| entry.allocation)
    }

    pub(super) fn check_device(&self, device: &Device) -> Result<()> {
        self.allocations().try_for_each(|vector| device.check_same(&vector.device))
    }

    /// Fails unless the vectors that may be written are those that nothing else can reach.
    pub(super) fn check_access(&self, accesses: &[Option<Access>]) -> Result<()> {
        let is_written = |access: &Option<Access>| access.is_some_and(|access| access != Access::Read);
        if self.0.iter().zip(accesses).any(|(entry, access)| entry.is_shared && is_written(access)) {
            return refusal("the calls write a vector to which the graph has only a shared reference");
        }
        Ok(())
    }
}

/// A listing that can outlive its vectors. It keeps their identities from being used again, but not their memory.
pub(super) struct Outline(Vec<Entry<Weak<Allocation>>>);

impl Outline {
    pub(super) fn of(listing: &Listing<'_>) -> Self {
        let weaken = |&Entry { allocation, len, is_shared }| Entry {
            allocation: Arc::downgrade(allocation),
            len,
            is_shared,
        };
        Self(listing.0.iter().map(weaken).collect())
    }

    pub(super) fn fits(&self, listing: &Listing<'_>) -> bool {
        let then = self.0.iter().map(|entry| (entry.allocation.as_ptr(), entry.len, entry.is_shared));
        then.eq(listing.0.iter().map(|entry| (Arc::as_ptr(entry.allocation), entry.len, entry.is_shared)))
    }

    pub(super) fn check(&self, listing: &Listing<'_>, change: &str) -> Result<()> {
        if self.fits(listing) { Ok(()) } else { refusal(format!("a vector of the data {change}")) }
    }
}

impl<T: Element> GraphData for DeviceVec<T> {
    fn list<'a>(&'a self, listing: &mut Listing<'a>) {
        listing.0.push(Entry { allocation: self.allocation(), len: self.len(), is_shared: false });
    }
}

impl<T: GraphData + ?Sized> GraphData for &T {
    fn list<'a>(&'a self, listing: &mut Listing<'a>) {
        let start = listing.0.len();
        (**self).list(listing);
        listing.0[start..].iter_mut().for_each(|entry| entry.is_shared = true);
    }
}

impl<T: GraphData + ?Sized> GraphData for &mut T {
    fn list<'a>(&'a self, listing: &mut Listing<'a>) {
        (**self).list(listing);
    }
}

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
