//! Values as 32-bit words, which is how they cross lanes and how several move in one access.

use super::memory::{Location, UNROLLED_BYTES};
use super::value::{Node, Value};
use crate::{Layout, Scalar};

impl Value {
    /// The words of this value. Unless it is large they are a tuple, and stay in registers.
    pub fn words(self) -> Self {
        self.words_in(&self.layout())
    }

    /// The same, with the scalars where `layout` has them.
    pub fn words_in(self, layout: &Layout) -> Self {
        let count = layout.size().div_ceil(4);
        if layout.size() <= UNROLLED_BYTES {
            let mut words = vec![Self::constant(0u32); count as usize];
            self.pack(layout, 0, &mut words);
            return Self::tuple(&words);
        }
        let words = Location::local(Layout::from(Scalar::U32).array(count));
        words.part(0, layout.clone()).store(self);
        Node::Array(words).value()
    }

    /// These [`words`](Self::words), each replaced with what `change` makes of it and its index.
    pub fn map_words(self, change: &dyn Fn(Value, Value) -> Value) -> Self {
        let Node::Array(words) = self.node() else {
            let changed = (0u32..).zip(self.items()).map(|(index, word)| change(word, Self::constant(index)));
            return Self::tuple(&changed.collect::<Vec<_>>());
        };
        let changed = Location::local(words.layout);
        changed.fill(|index| change(self.at(index).read(), index));
        Node::Array(changed).value()
    }

    /// The value of `layout` that these [`words`](Self::words) hold.
    pub fn words_as(self, layout: &Layout) -> Self {
        match self.node() {
            Node::Array(words) => words.part(0, layout.clone()).load(),
            _ => Self::unpack(layout, 0, &self.items()),
        }
    }

    /// The bytes that this value has as a `from`, read as a `to` of the same size.
    pub fn transmute(self, from: Layout, to: Layout) -> Self {
        let bytes = Location::local(from);
        bytes.store(self);
        bytes.part(0, to).load()
    }

    /// The value of `layout` that `words` hold from byte `offset` on.
    fn unpack(layout: &Layout, offset: u32, words: &[Value]) -> Self {
        Self::assemble(layout, offset, &mut |offset, ty| {
            let words = &words[offset as usize / 4..];
            let bits = match ty.size() {
                ..4 => (words[0] >> i64::from(offset % 4 * 8)).convert(ty.unsigned()),
                size => (1..size as usize / 4).fold(words[0].convert(ty.unsigned()), |low, index| {
                    low | words[index].convert(ty.unsigned()) << (32 * index as i64)
                }),
            };
            if ty == Scalar::Bool { bits.ne(0) } else { bits.reinterpret(ty) }
        })
    }

    fn pack(self, layout: &Layout, offset: u32, words: &mut [Value]) {
        self.scatter(layout, offset, &mut |offset, scalar| {
            let ty = scalar.ty();
            let bits = if ty == Scalar::Bool {
                scalar.convert(Scalar::U8)
            } else {
                scalar.reinterpret(ty.unsigned())
            };
            for (index, word) in (0..ty.size().div_ceil(4)).zip(&mut words[offset as usize / 4..]) {
                *word =
                    *word | (bits >> i64::from(32 * index)).convert(Scalar::U32) << i64::from(offset % 4 * 8);
            }
        });
    }

    /// The bytes in each access to `count` items of `size` bytes: their total's largest power of two, up to 16.
    fn access_bytes(size: u32, count: u32) -> u32 {
        1 << ((size * count) | 16).trailing_zeros()
    }

    /// Whether a run at this pointer is moved as words, if its size is a multiple of 16 bytes.
    pub fn moves_words(self) -> bool {
        wide_access(&self.pointee(), 16).is_some()
    }

    /// Reads `count` items at this pointer, which is aligned to 16 bytes, or else to their total size's largest power of two.
    pub fn read_run(self, count: u32) -> Vec<Value> {
        let first = self.location();
        let Some((size, step)) = wide_access(&first.layout, count) else {
            return (0..count).map(|index| first.add(Self::constant(index)).load()).collect();
        };
        let load = |offset| first.part(offset, Scalar::U32.into()).load_scalars(Scalar::U32, step / 4);
        let words: Vec<_> = (0..size * count).step_by(step as usize).flat_map(load).collect();
        (0..count).map(|index| Self::unpack(&first.layout, index * size, &words)).collect()
    }

    /// The counterpart of [`read_run`](Self::read_run).
    pub fn write_run(self, items: &[Value]) {
        let (first, count) = (self.location(), items.len() as u32);
        let Some((size, step)) = wide_access(&first.layout, count) else {
            return (0u32..)
                .zip(items)
                .for_each(|(index, &item)| first.add(Self::constant(index)).store(item));
        };
        let mut words = vec![Self::constant(0u32); (size * count / 4) as usize];
        (0..).zip(items).for_each(|(index, item)| item.pack(&first.layout, index * size, &mut words));
        for (index, chunk) in (0..).zip(words.chunks(step as usize / 4)) {
            first.part(index * step, Scalar::U32.into()).store_scalars(chunk);
        }
    }
}

/// The item size and the access size, if moving words beats moving scalars.
fn wide_access(layout: &Layout, count: u32) -> Option<(u32, u32)> {
    let (size, step) = (layout.size(), Value::access_bytes(layout.size(), count));
    (step >= 4 && step > layout.align().min(8) && (1..=UNROLLED_BYTES).contains(&size))
        .then_some((size, step))
}
