//! Places in memory, and the loads and stores that reach them.

use super::builder::{emit, unsupported, with};
use super::control::count_up;
use super::value::{Node, Value};
use crate::layout::Parts;
use crate::{Access, Address, Layout, Member, Operand, Ordering, Scalar, Scope, Space, Statement, Update};

/// Arrays of up to this many bytes are copied with no loop, so that they can stay in registers.
pub(super) const UNROLLED_BYTES: u32 = 128;

/// Where a value of `layout` lies.
#[derive(Clone)]
pub(super) struct Location {
    pub(super) space: Space,
    pub(super) offset: Value,
    pub(super) layout: Layout,
    pub(super) access: Access,
}

/// A pointer to device memory at the `U64` `address`.
pub fn global(address: Value, layout: Layout, access: Access) -> Value {
    Location { space: Space::Global, offset: address, layout, access }.pointer()
}

/// A pointer to `count` new items of the block's shared memory.
pub fn shared(layout: Layout, count: u32) -> Value {
    let offset = with(|builder| {
        let start = builder.kernel.shared_bytes;
        builder.kernel.shared_bytes = (start + layout.size() * count).next_multiple_of(16);
        start
    });
    Location::fixed(Space::Shared, offset, layout).pointer()
}

/// A pointer to one of the launch's arguments.
pub fn argument(offset: u32, layout: Layout) -> Value {
    Location::fixed(Space::Arguments, offset, layout).pointer()
}

impl Location {
    fn fixed(space: Space, offset: u32, layout: Layout) -> Self {
        Self { space, offset: Value::constant(offset), layout, access: Access::Plain }
    }

    /// New memory of the thread's own.
    pub(super) fn local(layout: Layout) -> Self {
        let id = with(|builder| {
            builder.kernel.local_bytes.push(layout.size());
            builder.kernel.local_bytes.len() as u32 - 1
        });
        Self::fixed(Space::Local(id), 0, layout)
    }

    fn pointer(self) -> Value {
        Node::Reference(Node::Memory(self).value()).value()
    }

    /// A `layout` that starts `bytes` further on.
    pub(super) fn part(&self, bytes: u32, layout: Layout) -> Self {
        Self { offset: self.offset + i64::from(bytes), layout, ..*self }
    }

    /// The same type, `index` items further on.
    pub(super) fn add(&self, index: Value) -> Self {
        let bytes = index.convert(self.offset.ty()) * i64::from(self.layout.size());
        Self { offset: self.offset + bytes, ..self.clone() }
    }

    pub(super) fn field(&self, member: Member) -> Option<Self> {
        let Parts::Fields(fields) = &self.layout.parts else { return None };
        let field = fields.iter().find(|field| field.member == member)?;
        Some(self.part(field.offset, field.layout.clone()))
    }

    /// The first item of an array, and how many there are.
    pub(super) fn items(&self) -> (Self, u32) {
        let Parts::Array(item, len) = &self.layout.parts else {
            unsupported("only arrays and slices can be indexed on a device")
        };
        (self.part(0, Layout::clone(item)), *len)
    }

    pub(super) fn load(&self) -> Value {
        match &self.layout.parts {
            Parts::Scalar(ty) if self.is_too_wide(*ty) => {
                let half = |bytes| self.part(bytes, Scalar::U64.into()).load().convert(*ty);
                half(0) | half(8) << 64
            }
            Parts::Scalar(ty) => self.load_scalars(*ty, 1)[0],
            Parts::Fields(fields) => {
                let load = |f: &crate::Field| (f.member, self.part(f.offset, f.layout.clone()).load());
                Value::record(&fields.iter().map(load).collect::<Vec<_>>())
            }
            Parts::Array(..) if self.is_constant() => Node::Array(self.clone()).value(),
            Parts::Array(..) => {
                let copy = Self::local(self.layout.clone());
                copy.store(Node::Memory(self.clone()).value());
                Node::Array(copy).value()
            }
        }
    }

    /// Copies a value, or the contents of a place, here.
    pub(super) fn store(&self, value: Value) {
        match &self.layout.parts {
            Parts::Scalar(ty) if self.is_too_wide(*ty) => {
                let value = value.read();
                self.part(0, Scalar::U64.into()).store(value.convert(Scalar::U64));
                self.part(8, Scalar::U64.into()).store((value >> 64).convert(Scalar::U64));
            }
            Parts::Scalar(_) => self.store_scalars(&[value.read()]),
            Parts::Fields(fields) => {
                for field in fields.iter() {
                    self.part(field.offset, field.layout.clone()).store(value.field(field.member));
                }
            }
            Parts::Array(..) => self.fill(|index| value.at(index)),
        }
    }

    /// Stores each item of an array.
    pub(super) fn fill(&self, item: impl Fn(Value) -> Value) {
        let (first, len) = self.items();
        if self.layout.size() <= UNROLLED_BYTES {
            (0..len).map(Value::constant).for_each(|index| first.add(index).store(item(index)));
        } else {
            count_up(len, |index| first.add(index).store(item(index)));
        }
    }

    /// Large arrays are used where they lie, and small ones are fetched at once.
    fn is_constant(&self) -> bool {
        self.space == Space::Arguments
            || self.access == Access::ReadOnly && self.layout.size() > UNROLLED_BYTES
    }

    fn is_too_wide(&self, ty: Scalar) -> bool {
        ty.size() > 8 && matches!(self.access, Access::Atomic(..))
    }

    fn address(&self) -> Address {
        let end = self.offset.known().map(|offset| offset + u128::from(self.layout.size()));
        with(|builder| {
            let room = match self.space {
                Space::Local(id) => Some(builder.kernel.local_bytes[id as usize]),
                Space::Arguments => Some(builder.kernel.argument_bytes),
                Space::Global | Space::Shared => None,
            };
            builder.effects.visible |= end.zip(room).is_none_or(|(end, room)| end > room.into());
        });
        Address { space: self.space, offset: self.offset.operand() }
    }

    pub(super) fn load_scalars(&self, ty: Scalar, count: u32) -> Vec<Value> {
        let into: Vec<_> = with(|builder| (0..count).map(|_| builder.register(ty)).collect());
        emit(Statement::Load { into: into.clone(), from: self.address(), access: self.access });
        into.into_iter().map(|register| Operand::Register(register).into()).collect()
    }

    pub(super) fn store_scalars(&self, values: &[Value]) {
        if let Space::Local(id) = self.space {
            with(|builder| {
                builder.effects.oldest_local_written = builder.effects.oldest_local_written.min(id as usize);
            });
        }
        let values = values.iter().map(|value| value.operand()).collect();
        emit(Statement::Store { values, to: self.address(), access: self.access });
    }
}

impl Value {
    /// `[a, b, c]`.
    pub fn array(items: &[Value]) -> Self {
        Self::array_of(&items.first().map_or(Scalar::U8.into(), |item| item.layout()), items)
    }

    /// An array of `layout`s, which may be empty.
    pub(crate) fn array_of(layout: &Layout, items: &[Value]) -> Self {
        let array = Location::local(layout.clone().array(items.len() as u32));
        let (first, _) = array.items();
        (0u32..).zip(items).for_each(|(index, &item)| first.add(Self::constant(index)).store(item));
        Node::Array(array).value()
    }

    /// `[self; len]`.
    pub fn repeated(self, len: u32) -> Self {
        let array = Location::local(self.layout().array(len));
        array.fill(|_| self);
        Node::Array(array).value()
    }

    pub(super) fn location(self) -> Location {
        match self.target().node() {
            Node::Memory(location) => location,
            _ => unsupported("a pointer was expected"),
        }
    }

    /// A pointer `index` items after this one.
    pub fn offset(self, index: Value) -> Self {
        self.location().add(index).pointer()
    }

    /// This pointer, for another kind of access.
    pub fn with_access(self, access: Access) -> Self {
        Location { access, ..self.location() }.pointer()
    }

    /// This pointer, to another type.
    pub fn cast(self, layout: Layout) -> Self {
        Location { layout, ..self.location() }.pointer()
    }

    /// The layout of what this pointer points to.
    pub fn pointee(self) -> Layout {
        self.location().layout
    }

    /// A reference to the `len` items that start at this pointer.
    pub fn slice(self, len: Value) -> Self {
        Node::Slice { first: self.location(), len }.value().borrow()
    }

    /// Hints that the `count` items at this pointer to device memory will soon be read.
    pub fn prefetch(self, count: u32) {
        let first = self.location();
        if let bytes @ 16.. = first.layout.size() * count {
            emit(Statement::Prefetch { address: first.address().offset, bytes });
        }
    }

    /// Stores the integer `value` at this pointer if `expected` is there, and gives what was there.
    pub fn swap_if(self, expected: Value, value: Value, ordering: Ordering, scope: Scope) -> Self {
        self.atomic(Update::SwapIf(expected.operand()), value, ordering, scope)
    }

    /// Updates what this pointer points to, and gives its old value.
    pub fn atomic(self, update: Update, value: Value, ordering: Ordering, scope: Scope) -> Self {
        let (at, ty) = (self.location().address(), value.ty());
        let old = with(|builder| builder.register(ty));
        emit(Statement::Atomic { old, update, at, value: value.operand(), ordering, scope });
        Operand::Register(old).into()
    }
}
