//! The pass that takes each item, a pair, to the index that it names.

use std::sync::{LazyLock, Mutex};

use impel_ir::Ordering::Relaxed;
use impel_ir::trace::{self, Flow, Value};
use impel_ir::{Access, Binary, Scalar, Scope, Update};
use impel_macros::kernel;
use rustc_hash::FxHashMap;

use super::intrinsics::*;
use super::launch::{self, Blocks};
use super::maybe::{Combine, Maybe};
use super::outputs::store_one;
use super::pass::{Inputs, Pass, scan_words};
use super::pipeline::Pipeline;
use super::shape::Shape;
use super::tile::{Grid, Tile, Tiling, own_tile};
use super::write::store_tiles;
use super::{column, sliced, trace_call};
use crate::device::{self, Gpu};
use crate::operator::Description;
use crate::plan::{Argument, Column, Operator, Plan, Type};
use crate::{Device, DeviceVec, Result, lock};

/// It is faster to rewrite all the items than to store some, if they are smaller than this.
const MIN_MASKED_BYTES: u64 = 4;
/// By this many items, to give up claims takes as long as to clear them first.
const MAX_LOCKED: usize = 1 << 20;

/// Indices, each within the target if it is present, with their values.
pub(super) type Pairs = Registers<Maybe<(u64, Item)>>;

/// What happens where indices repeat.
#[derive(Clone, Copy, Hash)]
pub(crate) enum Manner {
    /// They do not.
    Unique,
    /// They are the items' own positions.
    InStep,
    /// One whole value wins.
    Whole,
    /// Each value updates the item.
    Atomic(Binary),
    /// They rise, and each item becomes what the operator makes of it and its value.
    Fold(Operator),
}

/// How values get into a column.
#[derive(Clone, Copy, Hash)]
pub(super) struct Placer {
    pub(super) target: Column,
    manner: Manner,
    /// The address of a bit for each item, if one store cannot write a whole item. A value goes in if it sets the bit.
    claims: Option<Argument>,
}

/// The plan's items are pairs whose indices are within the target, which has that length and is among the plan's uses.
pub(crate) fn scatter(
    gpu: Gpu<'_>,
    device: &Device,
    mut plan: Plan<'_>,
    (target, len): (Column, usize),
    manner: Manner,
) -> Result<()> {
    let size = target.ty.size as u64;
    let is_one_store = size.is_power_of_two()
        && size <= gpu.widest_atomic_store()
        && plan.arguments.word(target.address).is_multiple_of(size);
    if matches!(manner, Manner::InStep) && size < MIN_MASKED_BYTES {
        let shape = Shape::for_write(gpu.target(), &plan);
        return store_tiles(gpu, &plan, ("blend", target), shape, |pipeline| {
            let column = pipeline.column(target, Access::Plain)?;
            Some(Value::closure(move |arguments| trace_call!(blend(arguments[0], arguments[1], column))))
        });
    }
    let mut placer = Placer { target, manner, claims: None };
    let shape = Shape::for_scatter(gpu.target(), &plan, target.ty);
    if matches!(manner, Manner::Whole) && !is_one_store {
        let words = len.div_ceil(32).next_multiple_of(32);
        let is_plain = plan.limit.is_none() && scan_words(&plan).is_none();
        if is_plain && plan.len > 0 && plan.len.max(len) <= MAX_LOCKED {
            placer.manner = Manner::Unique;
            return scatter_under_locks(gpu, &plan, placer, shape, words);
        }
        let claims = DeviceVec::from_elem(device, 0u32, words)?;
        plan.hold(claims.as_slice().lease(device::Access::Update));
        placer.claims = Some(plan.arguments.push(&claims.as_slice().address()));
    } else if !matches!(manner, Manner::InStep | Manner::Fold(_))
        && let Some(outcome) = sliced::scatter(gpu, &plan, placer, len)
    {
        return outcome;
    }
    store_tiles(gpu, &plan, ("scatter", placer), shape, |pipeline| {
        let place = placer.traced(pipeline)?;
        Some(Value::closure(move |arguments| trace_call!(place_tile(arguments[0], arguments[1], place))))
    })
}

/// Claims that are given up after each store leave their memory as it was, which saves the launch that clears it.
fn scatter_under_locks(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    placer: Placer,
    shape: Shape,
    words: usize,
) -> Result<()> {
    let pass = Pass::new::<u64>(gpu, plan, ("locked_scatter", placer), shape, |inputs| {
        let Inputs { pipeline, grid, tiling, parameters: locks } = inputs;
        trace_call!(place_under_locks(grid, tiling, locks, pipeline.produce(), placer.traced(&pipeline)?))
    })?;
    let blocks = pass.blocks(1)?;
    pass.submit(|batch| {
        let locks = batch.zeroed(words * size_of::<u32>())?;
        // SAFETY: every block has a tile, and each item of the target has a bit, which is cleared again.
        unsafe { pass.launch(batch, blocks, None, &locks) }
    })
}

/// The operation of `op` on items of `ty`, if an atomic can do it. Grouping and order cannot then show.
pub(crate) fn atomic_form(gpu: Gpu<'_>, ty: Type, op: Description) -> Option<Binary> {
    type Forms = FxHashMap<Vec<u64>, Option<Binary>>;
    static KNOWN: LazyLock<Mutex<Forms>> = LazyLock::new(Mutex::default);

    let key = launch::key_of((ty, op.twin));
    if let Some(&form) = lock(&KNOWN).get(&key[..]) {
        return form;
    }
    let (mut plan, mut form) = (Plan::default(), None);
    let (op, blocks) = (plan.operator(op), Blocks { threads: 64, resident: 0, items: 1 });
    // An operator that cannot be traced has no form here, and is reported by the pass that does need it.
    drop(launch::build::<()>(gpu, &plan, "probe", blocks, |pipeline, _| {
        let (model, op) = (Value::zero(&(ty.layout)()), pipeline.operator(op));
        if model.is_scalar() && !model.ty().is_float() && matches!(ty.size, 4 | 8) {
            form = trace::operation_of(model, &|a, b| Some(op.call(&[a, b])?.field("value")));
        }
        Some(Value::unit())
    }));
    let form = form.filter(|&operation| update_for(operation).is_some());
    lock(&KNOWN).insert(key.to_vec(), form);
    form
}

fn update_for(operation: Binary) -> Option<Update> {
    match operation {
        Binary::Add => Some(Update::Add),
        Binary::Min => Some(Update::Min),
        Binary::Max => Some(Update::Max),
        Binary::And => Some(Update::And),
        Binary::Or => Some(Update::Or),
        Binary::Xor => Some(Update::Xor),
        _ => None,
    }
}

impl Placer {
    /// `fn(Pairs)`.
    pub(super) fn traced(self, pipeline: &Pipeline) -> Flow {
        let (column, operators) = (pipeline.column(self.target, Access::Plain)?, pipeline.clone());
        let store = Value::closure(move |pair| {
            let (place, value) = (|| column.field("edge").field(0).offset(pair[0]), pair[1]);
            match self.manner {
                Manner::Whole if self.claims.is_none() => store_as_word(place(), value),
                Manner::Atomic(operation) => {
                    _ = place().atomic(update_for(operation)?, value, Relaxed, Scope::Device)
                }
                Manner::Fold(op) => {
                    _ = trace_call!(fold_into(pointer(place()), value, operators.operator(op)))?
                }
                _ => _ = trace_call!(store_one(column, pair[0], value))?,
            }
            Some(Value::unit())
        });
        let claims = self.claims.map(|address| pipeline.argument(address));
        Some(Value::closure(move |pairs| {
            let pairs =
                claims.map_or(Some(pairs[0]), |claims| trace_call!(claim_for_good(pairs[0], claims)))?;
            trace_call!(store_present(pairs, store))
        }))
    }
}

/// Stores an item of 1, 2, 4, 8 or 16 bytes in one atomic access.
fn store_as_word(place: Value, value: Value) {
    let (size, words) = (place.pointee().size(), value.words_in(&place.pointee()).items());
    let place = place.with_access(Access::Atomic(Relaxed, Scope::Device));
    if size == 16 {
        return place.cast(Scalar::U32.into()).write_run(&words);
    }
    let ty = [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64][size.ilog2() as usize];
    let high = words.get(1).map_or(Value::from_bits(ty, 0), |word| word.convert(ty) << 32);
    place.cast(ty.into()).target().write(high | words[0].convert(ty));
}

#[kernel]
pub(super) fn place_tile(tile: Tile, pairs: Pairs, place: fn(Pairs)) {
    place(registers(tile.count(), |k| pairs[k].only_if(tile.has(k))));
}

#[kernel]
fn blend(tile: Tile, pairs: Pairs, target: column::Column) {
    let old = target.load(tile);
    let new = registers(tile.count(), |k| if pairs[k].is_present { pairs[k].value.1 } else { old[k] });
    target.store(tile, new);
}

#[kernel]
fn place_under_locks(grid: Grid, tiling: Tiling, locks: u64, produce: fn(Tile) -> Pairs, place: fn(Pairs)) {
    let tile = own_tile(grid, tiling, false);
    let pairs = produce(tile);
    let real = registers(tile.count(), |k| pairs[k].only_if(tile.has(k)));
    let holders = claim(real, locks, |word, bit| word.fetch_or_acquiring(bit));
    place(holders);
    fence();
    for k in unrolled(tile.count()) {
        if holders[k].is_present {
            let (word, bit) = bit_of(locks, holders[k].value.0);
            word.fetch_and(!bit);
        }
    }
}

#[kernel]
fn claim_for_good(pairs: Pairs, claims: u64) -> Pairs {
    claim(pairs, claims, |word, bit| word.fetch_or(bit))
}

/// The pairs that find their bits clear when they `set` them.
#[kernel]
fn claim(pairs: Pairs, claims: u64, set: impl Fn(Pointer<u32>, u32) -> u32) -> Pairs {
    let taken = registers(pairs.count(), |k| {
        let (word, bit) = bit_of(claims, pairs[k].value.0);
        (if pairs[k].is_present { set(word, bit) } else { bit }, bit)
    });
    registers(pairs.count(), |k| pairs[k].only_if(taken[k].0 & taken[k].1 == 0))
}

/// Neighbouring indices have their bits in different words, or a warp's atomics would queue.
#[kernel]
fn bit_of(claims: u64, index: u64) -> (Pointer<u32>, u32) {
    (global::<u32>(claims).add(index / 1024 * 32 + index % 32), 1 << (index as u32 / 32 % 32))
}

#[kernel]
fn store_present(pairs: Pairs, store: fn(u64, Item)) {
    for k in unrolled(pairs.count()) {
        if pairs[k].is_present {
            store(pairs[k].value.0, pairs[k].value.1);
        }
    }
}

#[kernel]
fn fold_into(item: Pointer<Item>, value: Item, op: Combine<Item>) {
    let total = op(item.read(), value);
    if total.is_present {
        item.write(total.value);
    }
}
