//! Merging in shared memory, for the comparison sort and for merge and the set operations.
//!
//! Records are words, which move in one access whatever their fields.

use impel_ir::trace::Value;
use impel_macros::{intrinsic, kernel};

use super::intrinsics::*;
use super::maybe::Maybe;

/// The words of a record.
#[derive(Clone, Copy)]
pub(super) struct Record(());

#[intrinsic]
pub(super) fn pack(item: Item) -> Record {
    item.words()
}

#[intrinsic]
fn unpack(record: Record, model: Item) -> Item {
    record.words_as(&model.layout())
}

/// The user's comparator.
#[derive(Clone, Copy)]
pub(super) struct Order {
    compare: fn(Item, Item) -> Maybe<i8>,
    /// A record that is all zeros.
    pub(super) zeros: Item,
}

/// The traced form of an [`Order`].
pub(super) fn order(compare: Value, zeros: Value) -> Value {
    Value::record(&[("compare", compare), ("zeros", zeros)])
}

#[kernel]
impl Order {
    pub(super) fn padding(self) -> Record {
        pack(self.zeros)
    }

    pub(super) fn item(self, record: Record) -> Item {
        unpack(record, self.zeros)
    }

    /// Whether `a` must come before `b`. After a fault it need not.
    pub(super) fn is_less(self, a: Record, b: Record) -> bool {
        self.is_item_less(self.item(a), self.item(b))
    }

    pub(super) fn is_item_less(self, a: Item, b: Item) -> bool {
        let compare = self.compare;
        let order = compare(a, b);
        order.is_present & (order.value < 0)
    }

    /// As `is_less`, but of no meaning unless both records are real. Only a harmless comparator sees padding.
    pub(super) fn is_less_if(self, are_real: bool, a: Record, b: Record) -> bool {
        speculate(are_real, || self.is_less(a, b), false)
    }
}

/// A block's records. Each thread owns `items` slots in a row: an odd number, so that lanes which step through their
/// own never share a bank.
#[derive(Clone, Copy)]
pub(super) struct Slots {
    order: Order,
    items: u32,
    pub(super) records: Pointer<Record>,
}

/// The slots of a run, or of what is left of it.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) start: u32,
    pub(super) end: u32,
}

#[kernel]
impl Span {
    pub(super) fn after(self, count: u32) -> Self {
        Span { start: self.start + count, ..self }
    }
}

/// Room for each thread's records, and `spare` more.
#[kernel]
pub(super) fn slots(order: Order, items: u32, spare: u32) -> Slots {
    Slots { order, items, records: shared(order.padding(), threads() * items + spare) }
}

#[kernel]
impl Slots {
    /// The inner loops count in bytes, which saves an instruction at each step.
    fn bytes(self, slots: u32) -> u32 {
        slots * self.records.item_bytes()
    }

    fn at(self, byte: u32) -> Record {
        self.records.add_bytes(byte).load(true)
    }

    pub(super) fn get(self, slot: u32) -> Record {
        self.at(self.bytes(slot))
    }

    pub(super) fn set(self, slot: u32, record: Record) {
        self.records.add(slot).store(record, true);
    }

    pub(super) fn first_own(self) -> u32 {
        thread() * self.items
    }

    pub(super) fn set_own(self, records: Registers<Record>) {
        for k in unrolled(records.count()) {
            self.set(self.first_own() + k, records[k]);
        }
    }

    /// How many of the first `rank` records of the merge come from `left`.
    pub(super) fn split(self, left: Span, right: Span, rank: u32) -> u32 {
        let (mut low, mut high) = (rank - rank.min(right.end - right.start), rank.min(left.end - left.start));
        let (first_a, last_b) = (self.bytes(left.start), self.bytes(right.start + rank - 1));
        while low < high {
            let middle = (low + high) / 2;
            let (a, b) = (self.at(first_a + self.bytes(middle)), self.at(last_b - self.bytes(middle)));
            let is_too_many = self.order.is_less(b, a);
            (low, high) = (select(is_too_many, low, middle + 1), select(is_too_many, middle, high));
        }
        low
    }

    /// The first records of the merge, padded if they run out, and the slot that it reaches in `left`.
    pub(super) fn take(self, left: Span, right: Span) -> (Registers<Record>, u32) {
        self.walk(left, right, |(a, has_a), (b, has_b)| {
            has_b & (!has_a | self.order.is_less_if(has_a & has_b, b, a))
        })
    }

    /// As `take`, where `choose` is shown the next record of each run and whether it is real, and says whether to take
    /// that of `right`, which must then be real.
    pub(super) fn walk(
        self,
        left: Span,
        right: Span,
        mut choose: impl FnMut((Record, bool), (Record, bool)) -> bool,
    ) -> (Registers<Record>, u32) {
        let (mut i, mut j) = (self.bytes(left.start), self.bytes(right.start));
        let (mut a, mut b) = (self.at(i), self.at(j));
        let merged = registers(self.items, |k| {
            let takes_b = choose((a, i < self.bytes(left.end)), (b, j < self.bytes(right.end)));
            let taken = select(takes_b, b, a);
            // One load for the warp meets fewer bank conflicts than one for each side.
            if k + 1 < self.items {
                let next = self.at(select(takes_b, j, i) + self.bytes(1));
                (a, b) = (select(takes_b, a, next), select(takes_b, next, b));
            }
            (i, j) = (select(takes_b, i, i + self.bytes(1)), select(takes_b, j + self.bytes(1), j));
            taken
        });
        (merged, i / self.bytes(1))
    }
}
