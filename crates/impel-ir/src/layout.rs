//! Where the scalars of a type lie in memory.

use std::fmt;
use std::sync::Arc;

use crate::Scalar;

/// A type as a kernel sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    size: u32,
    align: u32,
    pub(crate) parts: Parts,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Parts {
    Scalar(Scalar),
    Fields(Arc<[Field]>),
    Array(Arc<Layout>, u32),
}

/// A field of a struct or a tuple.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// What it is called.
    pub member: Member,
    /// Its first byte.
    pub offset: u32,
    /// Its type.
    pub layout: Layout,
}

/// The name or number of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Member {
    /// As in `pair.0`.
    Index(u32),
    /// As in `point.x`.
    Name(&'static str),
}

impl Layout {
    /// The layout of `T`, which has exactly these fields.
    pub fn of_fields<T>(fields: Vec<Field>) -> Self {
        Self {
            size: size_of::<T>() as u32,
            align: align_of::<T>() as u32,
            parts: Parts::Fields(fields.into()),
        }
    }

    /// A layout for fields that no Rust type has placed.
    pub(crate) fn compact(mut members: Vec<(Member, Layout)>) -> Self {
        members.sort_by_key(|(_, layout)| std::cmp::Reverse(layout.align));
        let align = members.first().map_or(1, |(_, layout)| layout.align);
        let mut end = 0;
        let place = |(member, layout): (Member, Layout)| {
            let offset = end;
            end += layout.size;
            Field { member, offset, layout }
        };
        let parts = Parts::Fields(members.into_iter().map(place).collect());
        Self { size: end.next_multiple_of(align), align, parts }
    }

    /// The layout of `len` of these in a row.
    pub fn array(self, len: u32) -> Self {
        Self { size: self.size * len, align: self.align, parts: Parts::Array(Arc::new(self), len) }
    }

    /// The scalar that a primitive type is.
    pub(crate) fn scalar(&self) -> Scalar {
        let Parts::Scalar(scalar) = self.parts else { unreachable!("a primitive is one scalar") };
        scalar
    }

    /// A short name, such as `f32`, or `12b` for a compound of so many bytes.
    pub fn name(&self) -> String {
        match self.parts {
            Parts::Scalar(scalar) => format!("{scalar:?}").to_lowercase(),
            _ => format!("{}b", self.size),
        }
    }

    /// As `size_of`.
    pub fn size(&self) -> u32 {
        self.size
    }

    /// As `align_of`.
    pub fn align(&self) -> u32 {
        self.align
    }
}

impl From<Scalar> for Layout {
    fn from(scalar: Scalar) -> Self {
        Self { size: scalar.size(), align: scalar.size(), parts: Parts::Scalar(scalar) }
    }
}

impl From<u32> for Member {
    fn from(index: u32) -> Self {
        Self::Index(index)
    }
}

impl From<&'static str> for Member {
    fn from(name: &'static str) -> Self {
        Self::Name(name)
    }
}

impl fmt::Display for Member {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => index.fmt(formatter),
            Self::Name(name) => name.fmt(formatter),
        }
    }
}
