//! What an expression evaluates to while it is traced.

use std::rc::Rc;

use super::builder::{RegionId, unsupported, with};
use super::control::Flow;
use super::memory::Location;
use crate::layout::Parts;
use crate::{Constant, Element, Layout, Member, Operand, Scalar};

/// A value, or a place that holds one. It means something only within the trace that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value(u32);

type Body = dyn Fn(&[Value]) -> Flow;

#[derive(Clone)]
pub(super) enum Node {
    Scalar(Operand),
    /// A struct or tuple, sorted by member. It is a place if its fields are.
    Record(Rc<[(Member, Value)]>),
    /// An array, in memory that nothing writes any more.
    Array(Location),
    Reference(Value),
    Closure(Rc<Body>),
    Layout(Layout),
    /// Takes the shape of whatever it meets after a branch. A variable takes that of the model, if it has one.
    Undefined(Option<Value>),

    /// A place that holds values shaped like `shape`, with one variable for each scalar in it.
    Variable {
        shape: Value,
        cells: Rc<[usize]>,
    },
    /// A place that takes its shape from the first write, and the region that declared it.
    Unset(RegionId),
    /// A place in memory.
    Memory(Location),
    /// A place of `len` items in a row.
    Slice {
        first: Location,
        len: Value,
    },
}

impl Node {
    #[inline(never)]
    pub(super) fn value(self) -> Value {
        with(|builder| {
            builder.nodes.push(self);
            Value(builder.nodes.len() as u32 - 1)
        })
    }

    /// The values directly inside this one.
    pub(super) fn children(&self) -> Vec<Value> {
        match self {
            Self::Record(fields) => fields.iter().map(|&(_, value)| value).collect(),
            Self::Reference(target) => vec![*target],
            Self::Array(location) | Self::Memory(location) => vec![location.offset],
            Self::Slice { first, len } => vec![first.offset, *len],
            _ => Vec::new(),
        }
    }

    /// This node with other children.
    pub(super) fn with_children(&self, children: &[Value]) -> Value {
        let moved = |location: &Location| Location { offset: children[0], ..location.clone() };
        match self {
            Self::Record(fields) => {
                Self::Record(fields.iter().zip(children).map(|(&(member, _), &new)| (member, new)).collect())
            }
            Self::Reference(_) => Self::Reference(children[0]),
            Self::Array(location) => Self::Array(moved(location)),
            Self::Memory(location) => Self::Memory(moved(location)),
            Self::Slice { first, .. } => Self::Slice { first: moved(first), len: children[1] },
            childless => childless.clone(),
        }
        .value()
    }

    /// Whether the two nodes can differ only in their children.
    pub(super) fn matches(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Record(a), Self::Record(b)) => {
                a.iter().map(|field| field.0).eq(b.iter().map(|field| field.0))
            }
            (Self::Reference(_), Self::Reference(_)) => true,
            (Self::Closure(a), Self::Closure(b)) => Rc::ptr_eq(a, b),
            (Self::Layout(a), Self::Layout(b)) => a == b,
            (Self::Variable { cells: a, .. }, Self::Variable { cells: b, .. }) => a == b,
            (Self::Array(a), Self::Array(b))
            | (Self::Memory(a), Self::Memory(b))
            | (Self::Slice { first: a, .. }, Self::Slice { first: b, .. }) => {
                (a.space, a.access, &a.layout) == (b.space, b.access, &b.layout)
            }
            _ => false,
        }
    }
}

impl From<Operand> for Value {
    fn from(operand: Operand) -> Self {
        Node::Scalar(operand).value()
    }
}

impl From<Layout> for Value {
    fn from(layout: Layout) -> Self {
        Node::Layout(layout).value()
    }
}

impl Value {
    #[inline(never)]
    pub(super) fn node(self) -> Node {
        with(|builder| builder.nodes[self.0 as usize].clone())
    }

    pub(super) fn redefine(self, node: Node) {
        with(|builder| builder.nodes[self.0 as usize] = node);
    }

    /// The scalar of type `ty` with the low bits of `bits`.
    pub fn from_bits(ty: Scalar, bits: u128) -> Self {
        Operand::Constant(Constant::new(ty, bits)).into()
    }

    /// `element`, written into the kernel.
    #[inline(never)]
    pub fn constant<T: Element>(element: T) -> Self {
        let start = (&raw const element).cast::<u8>();
        Self::assemble(&T::layout(), 0, &mut |offset, ty| {
            let mut bytes = [0; 16];
            // SAFETY: `Element` promises a scalar of this type at this offset.
            unsafe { start.add(offset as usize).copy_to(bytes.as_mut_ptr(), ty.size() as usize) };
            Self::from_bits(ty, u128::from_le_bytes(bytes))
        })
    }

    /// A struct.
    #[inline(never)]
    pub fn record<M: Into<Member> + Copy>(fields: &[(M, Value)]) -> Self {
        Self::of_members(fields.iter().map(|&(member, value)| (member.into(), value)).collect())
    }

    fn of_members(mut fields: Vec<(Member, Value)>) -> Self {
        fields.sort_by_key(|&(member, _)| member);
        Node::Record(fields.into()).value()
    }

    /// `Struct { these fields, ..rest }`.
    pub fn completed_by(self, rest: Value) -> Self {
        let Node::Record(fields) = rest.node() else { unsupported("only a struct can complete a struct") };
        let newest = |&(member, old): &(Member, Value)| (member, self.find_field(member).unwrap_or(old));
        Node::Record(fields.iter().map(newest).collect()).value()
    }

    /// A tuple, whose items can also be indexed by constants.
    pub fn tuple(items: &[Value]) -> Self {
        Node::Record((0..).map(Member::Index).zip(items.iter().copied()).collect()).value()
    }

    /// `()`.
    pub fn unit() -> Self {
        Self::tuple(&[])
    }

    /// Stands for a value that nothing will look at.
    pub fn undefined() -> Self {
        Node::Undefined(None).value()
    }

    /// An [`undefined`](Self::undefined) that has this value's shape.
    pub fn blank(self) -> Self {
        Node::Undefined(Some(self)).value()
    }

    /// A function that is traced anew at each call.
    pub fn closure(body: impl Fn(&[Value]) -> Flow + 'static) -> Self {
        Node::Closure(Rc::new(body)).value()
    }

    /// Calls a closure.
    pub fn call(self, arguments: &[Value]) -> Flow {
        match self.target().read().node() {
            Node::Closure(body) => body(arguments),
            _ => unsupported("only closures and `#[device]` functions can be called"),
        }
    }

    /// The fields of a tuple or a struct, or the items of an array, in order.
    pub fn items(self) -> Vec<Value> {
        match self.target().node() {
            Node::Array(_) => (0..self.len().count()).map(|index| self.at(Self::constant(index))).collect(),
            node => node.children(),
        }
    }

    /// Whether this is a single number or `bool`.
    pub fn is_scalar(self) -> bool {
        matches!(self.node(), Node::Scalar(_))
    }

    pub(super) fn operand(self) -> Operand {
        match self.node() {
            Node::Scalar(operand) => operand,
            Node::Undefined(_) => unsupported("an operator fails for every item"),
            _ => unsupported("a method or operation has no device form for this type"),
        }
    }

    /// The type of a scalar.
    pub fn ty(self) -> Scalar {
        let operand = self.operand();
        with(|builder| builder.kernel.type_of(operand))
    }

    /// The bits of a scalar, if they are known while tracing.
    pub fn known(self) -> Option<u128> {
        match self.operand() {
            Operand::Constant(constant) => Some(constant.bits()),
            Operand::Register(_) => None,
        }
    }

    /// A count that must be known while tracing.
    pub fn count(self) -> u32 {
        self.known().unwrap_or_else(|| unsupported("a count is not known until run time")) as u32
    }

    /// The layout that this value is, or else one that can hold it.
    pub fn layout(self) -> Layout {
        match self.node() {
            Node::Layout(layout) | Node::Array(Location { layout, .. }) => layout,
            Node::Record(fields) => {
                Layout::compact(fields.iter().map(|&(member, value)| (member, value.layout())).collect())
            }
            Node::Reference(_) | Node::Closure(_) => {
                unsupported("an array cannot hold references or closures")
            }
            _ => self.ty().into(),
        }
    }

    /// The value of `layout`, placed at `offset`, whose scalars `scalar` gives from their offsets.
    pub(super) fn assemble(
        layout: &Layout,
        offset: u32,
        scalar: &mut dyn FnMut(u32, Scalar) -> Value,
    ) -> Self {
        match &layout.parts {
            Parts::Scalar(ty) => scalar(offset, *ty),
            Parts::Fields(fields) => {
                let mut field =
                    |f: &crate::Field| (f.member, Self::assemble(&f.layout, offset + f.offset, scalar));
                Self::record(&fields.iter().map(&mut field).collect::<Vec<_>>())
            }
            Parts::Array(item, len) => {
                let items = (0..*len).map(|index| Self::assemble(item, offset + index * item.size(), scalar));
                Self::array_of(item, &items.collect::<Vec<_>>())
            }
        }
    }

    /// Shows `scalar` each scalar of this value, with the offset that it has in `layout` placed at `offset`.
    pub(super) fn scatter(self, layout: &Layout, offset: u32, scalar: &mut dyn FnMut(u32, Value)) {
        match &layout.parts {
            Parts::Scalar(_) => scalar(offset, self),
            Parts::Fields(fields) => {
                for field in fields.iter() {
                    self.field(field.member).read().scatter(&field.layout, offset + field.offset, scalar);
                }
            }
            Parts::Array(item, len) => {
                for index in 0..*len {
                    self.at(Self::constant(index)).read().scatter(item, offset + index * item.size(), scalar);
                }
            }
        }
    }

    /// The value of `layout` that is all zeros.
    pub fn zero(layout: &Layout) -> Self {
        match &layout.parts {
            Parts::Scalar(ty) => Self::from_bits(*ty, 0),
            Parts::Fields(fields) => {
                Self::record(&fields.iter().map(|f| (f.member, Self::zero(&f.layout))).collect::<Vec<_>>())
            }
            Parts::Array(item, len) => Self::zero(item).repeated(*len),
        }
    }

    /// A value of the same shape, all zeros.
    pub fn zeroed(self) -> Self {
        match self.node() {
            Node::Scalar(_) | Node::Array(_) => Self::zero(&self.layout()),
            Node::Variable { .. } => self,
            node => node.with_children(&node.children().into_iter().map(Self::zeroed).collect::<Vec<_>>()),
        }
    }
}
