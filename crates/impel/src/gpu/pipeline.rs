//! Turns a plan's nodes into the code that makes a tile's items.

use std::rc::Rc;

use impel_ir::Access;
use impel_ir::trace::{self, Flow, Value};

use super::adjacent::{differences, heads, previous_by_looking_back, previous_by_rereading};
use super::column::column;
use super::intrinsics::*;
use super::look_back::words_of;
use super::look_up::{either, place_at, read_at, tabulate_at, within};
use super::marks::{segment_heads, segment_numbers};
use super::maybe::maybe;
use super::outputs::store_mapped;
use super::runs::{scan_runs, total_runs};
use super::scan::scan;
use super::stages::*;
use super::trace_call;
use crate::operator::Reader;
use crate::plan::{self, Argument, Comparison, Node, Operator, Output, Plan, Type, extra_positions};

/// A plan within a trace. Its methods give closures and values to pass to a kernel.
#[derive(Clone)]
pub(super) struct Pipeline {
    nodes: Rc<[Node]>,
    pub(super) outputs: Rc<[Output]>,
    /// Points to the first byte of the plan's arguments.
    arguments: Value,
    input_access: Access,
    pub(super) output_access: Access,
    /// Whether stores may take shared memory that they can do without.
    has_room: bool,
    /// The number of positions, if the device holds it.
    pub(super) limit: Option<Value>,
}

impl Pipeline {
    pub(super) fn new(plan: &Plan<'_>, arguments: Value) -> Self {
        Self {
            nodes: plan.nodes[..].into(),
            outputs: plan.outputs.as_slice().into(),
            arguments,
            input_access: Access::Plain,
            output_access: Access::Plain,
            has_room: true,
            limit: super::limit::positions(plan, arguments),
        }
    }

    /// The same, with outputs that do not push out of the cache what has been fetched ahead.
    pub(super) fn streaming(self) -> Self {
        Self { output_access: Access::Streaming, ..self }
    }

    /// The same, with inputs of which only the parts that are looked at need be read.
    pub(super) fn lazy(self) -> Self {
        Self { input_access: Access::Lazy, ..self }
    }

    /// The same, for a block that may have no shared memory to spare.
    pub(super) fn with_room(self, has_room: bool) -> Self {
        Self { has_room, ..self }
    }

    /// `fn(Tile) -> Items`. Past the end, the items may be padding that claims to be present.
    pub(super) fn produce(&self) -> Value {
        let this = self.clone();
        Value::closure(move |arguments| this.trace(arguments[0]))
    }

    /// The chain that the first `count` nodes make, and the one that the rest do.
    pub(super) fn split_at(&self, count: usize) -> [Self; 2] {
        [&self.nodes[..count], &self.nodes[count..]].map(|nodes| self.with_nodes(nodes))
    }

    /// `fn(u64)`, which hints that `count` items from that position on will soon be read. It does so only for a chain
    /// of nothing but slices.
    pub(super) fn prefetch(&self, count: u32) -> Value {
        let this = self.clone();
        let is_plain = self.nodes.iter().all(|node| matches!(node, Node::Read(_) | Node::Zip));
        Value::closure(move |position| {
            for node in this.nodes.iter() {
                if let Node::Read(column @ plan::Column { is_reversed: false, .. }) = *node
                    && is_plain
                {
                    let edge = this.column(column, Access::Plain)?.field("edge");
                    edge.field(0).offset(position[0]).prefetch(count);
                }
            }
            Some(Value::unit())
        })
    }

    /// A function from the operator's parameters to a `Maybe` of its result.
    pub(super) fn operator(&self, Operator { twin, captures }: Operator) -> Value {
        let captures = Reader::new(self.arguments, captures);
        Value::closure(move |parameters| {
            twin.call(captures, parameters).map(|(value, is_ok)| maybe(value, is_ok))
        })
    }

    /// A `Maybe` that is known while tracing to be present or missing.
    pub(super) fn optional(&self, ty: Type, argument: Option<Argument>) -> Value {
        let value = argument.map_or_else(|| Value::zero(&(ty.layout)()), |argument| self.argument(argument));
        maybe(value, Value::constant(argument.is_some()))
    }

    /// The chain without its last `count` nodes.
    pub(super) fn without_last(&self, count: usize) -> Self {
        self.with_nodes(&self.nodes[..self.nodes.len() - count])
    }

    /// Takes out the stage at `index`, which scans or totals runs, and has only maps after it. Gives the code that
    /// makes its input, its `Scan` or its operator, and a [`store_item`](Self::store_item) that runs those maps first.
    pub(super) fn split_around(&self, index: usize) -> [Value; 3] {
        let stage = match self.nodes[index] {
            Node::Scan { operator, ty, initial } => self.scan(operator, ty, initial),
            Node::RunTotals { operator, .. } => self.operator(operator),
            _ => unreachable!("no pass takes this stage into itself"),
        };
        let store = self.nodes[index + 1..].iter().rfold(self.store_item(), |store, node| {
            let &Node::Map(operator) = node else { unreachable!("only maps follow") };
            let op = self.operator(operator);
            Value::closure(move |arguments| trace_call!(store_mapped(store, op, arguments[0], arguments[1])))
        });
        [self.with_nodes(&self.nodes[..index]).produce(), stage, store]
    }

    pub(super) fn with_outputs(&self, outputs: &[Output]) -> Self {
        Self { outputs: outputs.into(), ..self.clone() }
    }

    fn with_nodes(&self, nodes: &[Node]) -> Self {
        Self { nodes: nodes.into(), ..self.clone() }
    }

    fn scan(&self, operator: Operator, ty: Type, initial: Option<Argument>) -> Value {
        Value::record(&[("op", self.operator(operator)), ("initial", self.optional(ty, initial))])
    }

    pub(super) fn argument(&self, Argument { ty, offset }: Argument) -> Value {
        Reader::new(self.arguments, offset).next((ty.layout)())
    }

    pub(super) fn column(
        &self,
        plan::Column { ty, address, is_reversed, is_aligned }: plan::Column,
        access: Access,
    ) -> Flow {
        let edge = trace::global(self.argument(address), (ty.layout)(), access);
        let [is_reversed, is_aligned, has_room] =
            [is_reversed, is_aligned, self.has_room].map(Value::constant);
        trace_call!(column(pointer(edge), is_reversed, is_aligned, has_room))
    }

    /// The pass's tile as the node at `index` sees it.
    fn tile_of(&self, index: usize, tile: Value) -> Flow {
        match extra_positions(&self.nodes[index + 1..]) {
            0 => Some(tile),
            extra => trace_call!(shortened(tile, Value::constant(extra))),
        }
    }

    /// Reads the columns that come before any look-up or look-back, so that all their loads are under way together.
    fn read_ahead(&self, tile: Value) -> Option<Vec<Value>> {
        let is_early = |node: &&Node| !matches!(node, Node::Enter { .. }) && node.handed_on().is_none();
        let columns =
            self.nodes.iter().take_while(is_early).enumerate().filter_map(|(index, node)| match *node {
                Node::Read(column) => Some((index, column)),
                _ => None,
            });
        columns
            .map(|(index, column)| {
                trace_call!(read(self.tile_of(index, tile)?, self.column(column, self.input_access)?))
            })
            .collect()
    }

    fn trace(&self, tile: Value) -> Flow {
        let (mut stack, mut updated, mut board_words) = (Vec::new(), Vec::new(), 0);
        let (mut entered, mut read_ahead) = (Vec::new(), self.read_ahead(tile)?.into_iter());
        for (index, &node) in self.nodes.iter().enumerate() {
            let (tile, earlier_words) = (self.tile_of(index, tile)?, Value::constant(board_words));
            board_words += words_of(&node).unwrap_or(0);
            let mut input = || stack.pop().expect("a stage follows its input");
            let items = match node {
                Node::Enter { len, .. } => {
                    entered.push(trace_call!(within(tile, input(), self.argument(len)))?);
                    continue;
                }
                Node::Leave => {
                    entered.pop();
                    continue;
                }
                Node::Either => {
                    let second = input();
                    trace_call!(either(input(), second))
                }
                Node::Read(_) if let Some(items) = read_ahead.next() => Some(items),
                Node::Read(column) if let Some(&indices) = entered.last() => {
                    trace_call!(read_at(indices, self.column(column, Access::ReadOnly)?))
                }
                Node::Update(column) if let Some(&indices) = entered.last() => {
                    let column = self.column(column, Access::Plain)?;
                    let reference =
                        move |index: &[Value]| Some(trace_call!(place_at(column, index[0]))?.field(0));
                    trace_call!(tabulate_at(indices, Value::closure(reference)))
                }
                Node::Read(column) => trace_call!(read(tile, self.column(column, self.input_access)?)),
                Node::Update(column) => {
                    let column = self.column(column, Access::Plain)?;
                    let copies = trace_call!(copy_in(tile, column))?.variable();
                    updated.push((tile, column, copies));
                    trace_call!(generate(tile, Value::closure(move |k| Some(copies.at(k[0]).borrow_mut()))))
                }
                Node::Count { first, is_reversed } => {
                    let first = self.argument(first);
                    let number = Value::closure(move |position| {
                        let steps = position[0].convert(first.ty());
                        Some(if is_reversed { first - steps } else { first + steps })
                    });
                    tabulated(tile, entered.last(), number)
                }
                Node::Repeat(value) => {
                    let value = self.argument(value);
                    tabulated(tile, entered.last(), Value::closure(move |_| Some(value)))
                }
                Node::Zip => {
                    let second = input();
                    trace_call!(zip(input(), second))
                }
                Node::Map(operator) => trace_call!(map(tile, input(), self.operator(operator))),
                Node::Filter(operator) => trace_call!(filter(tile, input(), self.operator(operator))),
                Node::Scan { operator, ty, initial } => {
                    trace_call!(scan(tile, earlier_words, input(), self.scan(operator, ty, initial)))
                }
                Node::SegmentNumbers(marks) => {
                    trace_call!(segment_numbers(tile, input(), self.argument(marks)))
                }
                Node::SegmentHeads { first, marks, is_even, is_reversed } => {
                    let (first, manner) = (self.argument(first), Value::constant((is_even, is_reversed)));
                    trace_call!(segment_heads(tile, input(), first, self.argument(marks), manner))
                }
                Node::Tuple(count) => {
                    trace_call!(zip_all(Value::tuple(&stack.split_off(stack.len() - count as usize))))
                }
                Node::Label(operator) => {
                    let items = input();
                    trace_call!(zip(items, trace_call!(map(tile, items, self.operator(operator)))?))
                }
                Node::Adjacent { operator, comparison, rerun_from, .. } => {
                    let (items, op) = (input(), self.operator(operator));
                    let previous = match rerun_from.map(|first| &self.nodes[first as usize..index]) {
                        Some(nodes) => {
                            trace_call!(previous_by_rereading(tile, items, self.with_nodes(nodes).produce()))
                        }
                        None => trace_call!(previous_by_looking_back(tile, items, earlier_words)),
                    }?;
                    match comparison {
                        Comparison::Difference => trace_call!(differences(tile, items, previous, op)),
                        Comparison::Head => trace_call!(heads(tile, items, previous, op)),
                    }
                }
                Node::RunScan { operator, ty, initial } => {
                    trace_call!(scan_runs(tile, earlier_words, input(), self.scan(operator, ty, initial)))
                }
                Node::RunTotals { operator, .. } => {
                    trace_call!(total_runs(tile, earlier_words, input(), self.operator(operator)))
                }
            };
            stack.push(items?);
        }
        for (tile, column, copies) in updated {
            trace_call!(copy_out(tile, column, copies.read()))?;
        }
        stack.pop()
    }
}

/// What `item_at` gives for each of `indices`, or else for each of the tile's positions.
fn tabulated(tile: Value, indices: Option<&Value>, item_at: Value) -> Flow {
    match indices {
        Some(&indices) => trace_call!(tabulate_at(indices, item_at)),
        None => trace_call!(tabulate(tile, item_at)),
    }
}
