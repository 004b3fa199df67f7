//! Variables, references, fields and indices.

use super::builder::{compute, emit, unsupported, with};
use super::control::when;
use super::memory::Location;
use super::value::{Node, Value};
use crate::{Expression, Member, Operand, Scalar, Statement};

/// The field of an `Option` or a `Result` that says whether [`VALUE`] or [`ERROR`] holds anything. A reference
/// in the other may point anywhere.
pub(crate) const HAS_VALUE: &str = "has value";
/// What is in a `Some` or an `Ok`.
pub(crate) const VALUE: &str = "value";
/// What is in an `Err`.
pub(crate) const ERROR: &str = "error";

impl Value {
    /// A new place that holds this value.
    pub fn variable(self) -> Self {
        match self.node() {
            Node::Record(fields) => {
                Node::Record(fields.iter().map(|&(member, value)| (member, value.variable())).collect())
                    .value()
            }
            Node::Array(location) => {
                let copy = Location::local(location.layout);
                copy.store(self);
                Node::Memory(copy).value()
            }
            Node::Undefined(model) => model.map_or_else(Self::unset, Self::variable),
            _ => {
                let cells = self.scalars(self).into_iter().map(new_cell).collect();
                Node::Variable { shape: self, cells }.value()
            }
        }
    }

    /// The place that `let x;` declares.
    pub fn unset() -> Self {
        Node::Unset(with(|builder| builder.current())).value()
    }

    /// What this place holds now. A value is its own contents.
    pub fn read(self) -> Self {
        match self.node() {
            Node::Variable { shape, cells } => {
                shape.with_scalars(&mut cells.iter().map(|&cell| read_cell(cell)))
            }
            Node::Memory(location) => location.load(),
            Node::Unset(region) if with(|builder| builder.follows(region)) => Self::undefined(),
            Node::Unset(_) => unsupported("in a loop, a variable that starts as `None` must hold an element"),
            node @ Node::Record(_) if self.is_place() => {
                node.with_children(&node.children().into_iter().map(Self::read).collect::<Vec<_>>())
            }
            _ => self,
        }
    }

    /// Assigns to this place.
    pub fn write(self, value: Value) {
        match self.node() {
            _ if matches!(value.node(), Node::Undefined(_)) => {}
            Node::Record(fields)
                if value.holds_reference()
                    && let Some(tag) = value.find_field(HAS_VALUE) =>
            {
                self.field(HAS_VALUE).write(tag.read());
                for &(member, place) in fields.iter().filter(|field| field.0 != HAS_VALUE.into()) {
                    when(if member == VALUE.into() { tag.read() } else { !tag.read() }, &|| {
                        place.write(value.field(member).read());
                        Some(Self::unit())
                    });
                }
            }
            Node::Variable { shape, cells } => {
                cells.iter().zip(value.scalars(shape)).for_each(|(&cell, scalar)| write_cell(cell, scalar));
            }
            Node::Record(fields) => {
                fields.iter().for_each(|&(member, place)| place.write(value.field(member).read()));
            }
            Node::Memory(location) => location.store(value),
            Node::Unset(_) => self.redefine(value.variable().node()),
            _ => unsupported("this cannot be assigned to on a device"),
        }
    }

    pub(super) fn is_place(self) -> bool {
        match self.node() {
            Node::Variable { .. } | Node::Memory(_) | Node::Slice { .. } => true,
            Node::Record(fields) => fields.iter().any(|&(_, field)| field.is_place()),
            _ => false,
        }
    }

    /// Whether this is an `Option` or a `Result`.
    pub fn is_tagged(self) -> bool {
        matches!(self.node(), Node::Record(_)) && self.find_field(HAS_VALUE).is_some()
    }

    fn holds_reference(self) -> bool {
        let node = self.node();
        matches!(node, Node::Reference(_)) || node.children().into_iter().any(Self::holds_reference)
    }

    /// `&self`. Nothing can change a variable while it is shared, so its present value will do.
    pub fn borrow(self) -> Self {
        Node::Reference(if let Node::Memory(_) = self.node() { self } else { self.read() }).value()
    }

    /// This place, or a temporary that holds this value.
    pub fn writable(self) -> Self {
        if self.is_place() { self } else { self.variable() }
    }

    /// `&mut self`.
    pub fn borrow_mut(self) -> Self {
        Node::Reference(self.writable()).value()
    }

    fn referent(self) -> Option<Self> {
        match self.node() {
            Node::Reference(target) => Some(target),
            Node::Variable { shape, .. } if !shape.is_scalar() => self.read().referent(),
            _ => None,
        }
    }

    /// `*self`.
    pub fn dereference(self) -> Self {
        self.referent().unwrap_or(self)
    }

    /// Whether it is a reference, or a variable that holds one.
    pub(crate) fn is_reference(self) -> bool {
        self.referent().is_some()
    }

    /// What is behind every reference.
    pub fn target(self) -> Self {
        self.referent().map_or(self, Self::target)
    }

    /// The field, if there is one.
    #[inline(never)]
    pub(crate) fn find_field(self, member: impl Into<Member>) -> Option<Self> {
        let (target, member) = (self.target(), member.into());
        match target.node() {
            Node::Record(fields) => {
                Some(fields[fields.binary_search_by_key(&member, |field| field.0).ok()?].1)
            }
            Node::Memory(location) => Some(Node::Memory(location.field(member)?).value()),
            Node::Undefined(_) => Some(target),
            Node::Unset(_) => Some(target.read()),
            _ => None,
        }
    }

    /// `self.member`.
    #[inline(never)]
    pub fn field(self, member: impl Into<Member>) -> Self {
        let member = member.into();
        self.find_field(member)
            .unwrap_or_else(|| unsupported(format!("no device can reach the field `{member}`")))
    }

    /// `part` of this place as a pattern sees it: behind a reference if the whole is.
    pub(crate) fn matched(self, part: Value) -> Self {
        if self.referent().is_some() { Node::Reference(part).value() } else { part }
    }

    /// `self[index]` with no check.
    pub fn at(self, index: Value) -> Self {
        let target = self.target();
        match target.node() {
            Node::Record(_) => target.field(index.count()),
            _ => Node::Memory(target.first_item().add(index)).value(),
        }
    }

    /// The `len` items of an array or slice from `start` on, with no check.
    pub fn items_from(self, start: Value, len: Value) -> Self {
        Node::Slice { first: self.target().first_item().add(start), len }.value()
    }

    /// The length of an array, slice or tuple, as a `U64`.
    pub fn len(self) -> Self {
        let len = match self.target().node() {
            Node::Slice { len, .. } => return len,
            Node::Record(fields) => fields.len() as u32,
            Node::Array(location) | Node::Memory(location) => location.items().1,
            _ => unsupported("only arrays and slices have a length on a device"),
        };
        Self::from_bits(Scalar::U64, len.into())
    }

    fn first_item(self) -> Location {
        match self.node() {
            Node::Slice { first, .. } => first,
            Node::Array(location) | Node::Memory(location) => location.items().0,
            _ => unsupported("only arrays and slices can be indexed on a device"),
        }
    }

    /// The scalars in this value, which must be shaped like `shape`.
    fn scalars(self, shape: Value) -> Vec<Value> {
        match (self.node(), shape.node()) {
            (Node::Scalar(_), Node::Scalar(_)) => vec![self],
            // Only a shared reference holds a copy, so another copy will do.
            (Node::Memory(_), Node::Scalar(_) | Node::Record(_)) if !shape.is_place() => {
                self.read().scalars(shape)
            }
            (node, expected) if node.matches(&expected) => {
                let children = node.children().into_iter().zip(expected.children());
                children.flat_map(|(child, shape)| child.scalars(shape)).collect()
            }
            _ => unsupported("a reference cannot be moved from one variable to another on a device"),
        }
    }

    fn with_scalars(self, scalars: &mut dyn Iterator<Item = Value>) -> Self {
        match self.node() {
            Node::Scalar(_) => scalars.next().expect("a variable has a cell for each scalar"),
            node => {
                let children = node.children().into_iter().map(|child| child.with_scalars(scalars));
                node.with_children(&children.collect::<Vec<_>>())
            }
        }
    }
}

fn new_cell(initial: Value) -> usize {
    let ty = initial.ty();
    let cell = with(|builder| {
        let register = builder.register(ty);
        builder.variables.push(super::builder::Variable { register, known: None });
        builder.variables.len() - 1
    });
    write_cell(cell, initial);
    cell
}

fn read_cell(cell: usize) -> Value {
    let (register, known) = with(|builder| {
        let variable = &builder.variables[cell];
        (variable.register, variable.known.filter(|&(_, region)| builder.follows(region)))
    });
    if let Some((operand, _)) = known {
        return operand.into();
    }
    let variable = Operand::Register(register);
    let copy = compute(Value::from(variable).ty(), Expression::Copy(variable));
    with(|builder| builder.variables[cell].known = Some((copy, builder.current())));
    copy.into()
}

fn write_cell(cell: usize, value: Value) {
    let operand = value.operand();
    let register = with(|builder| {
        builder.effects.oldest_variable_written = builder.effects.oldest_variable_written.min(cell);
        builder.variables[cell].known = Some((operand, builder.current()));
        builder.variables[cell].register
    });
    emit(Statement::Assign(register, Expression::Copy(operand)));
}
