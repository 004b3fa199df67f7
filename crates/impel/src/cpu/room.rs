//! Memory that one chunk works in. Each thread keeps what it has used, so a warm chunk allocates nothing.

use std::cell::{Cell, RefCell};
use std::mem::{ManuallyDrop, MaybeUninit};

#[repr(align(64))]
struct Line(#[expect(dead_code, reason = "it gives the size")] [u8; 64]);

thread_local! {
    static SPARE: Cell<Vec<Vec<Line>>> = const { Cell::new(Vec::new()) };
}

/// A short chunk's rooms are all on the stack.
const NEAR_LINES: usize = 256;

/// The memory of one chunk's rooms. It owns them all, so that a cursor has nothing to drop, and stays in registers.
pub(super) struct Rooms {
    near: *mut Line,
    near_used: Cell<usize>,
    /// The first so many blocks are in use. With none, there is nothing to drop.
    blocks: ManuallyDrop<RefCell<Vec<Vec<Line>>>>,
    used: Cell<usize>,
}

impl Rooms {
    /// Lends `work` empty rooms.
    #[inline(always)]
    pub(super) fn with<R>(work: impl FnOnce(&Self) -> R) -> R {
        // As a field, these would be cleared along with the others.
        let mut near = Slots::<Line, NEAR_LINES>::new();
        let (near, blocks) = (near.start(), ManuallyDrop::default());
        work(&Self { near, near_used: Cell::new(0), blocks, used: Cell::new(0) })
    }

    /// Slots that last as long as `self`.
    #[inline(always)]
    pub(super) fn take<T>(&self, len: usize) -> Room<T> {
        let padding = align_of::<T>().saturating_sub(align_of::<Line>());
        let start = self.take_bytes(len.saturating_mul(size_of::<T>()).saturating_add(padding));
        Room(start.map_addr(|address| address.next_multiple_of(align_of::<T>())).cast())
    }

    fn take_bytes(&self, bytes: usize) -> *mut Line {
        let (lines, first) = (bytes.div_ceil(size_of::<Line>()), self.near_used.get());
        if lines > NEAR_LINES - first {
            return self.take_block(lines);
        }
        self.near_used.set(first + lines);
        self.near.wrapping_add(first)
    }

    #[inline(never)]
    fn take_block(&self, lines: usize) -> *mut Line {
        let (mut blocks, number) = (self.blocks.borrow_mut(), self.used.replace(self.used.get() + 1));
        if number == 0 {
            // A thread that is ending has none, nor has one that is inside another chunk.
            *blocks = SPARE.try_with(Cell::take).unwrap_or_default();
        }
        if number == blocks.len() {
            blocks.push(Vec::new());
        }
        if blocks[number].capacity() < lines {
            blocks[number] = Vec::with_capacity(lines);
        }
        blocks[number].as_mut_ptr()
    }
}

impl Drop for Rooms {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn keep(blocks: Vec<Vec<Line>>) {
            _ = SPARE.try_with(|spare| spare.set(blocks));
        }

        if self.used.get() > 0 {
            keep(std::mem::take(self.blocks.get_mut()));
        }
    }
}

/// Slots that have not been written, the first of which starts a cache line. They last until their chunk ends.
pub(crate) struct Room<T>(*mut T);

impl<T> Copy for Room<T> {}

impl<T> Clone for Room<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Room<T> {
    #[inline(always)]
    pub(crate) fn at(self, index: usize) -> *mut T {
        self.0.wrapping_add(index)
    }
}

/// The same on the stack, where the compiler can see that nothing else points to them.
#[repr(C, align(64))]
pub(super) struct Slots<T, const N: usize>([MaybeUninit<T>; N]);

impl<T, const N: usize> Slots<T, N> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self([const { MaybeUninit::uninit() }; N])
    }

    #[inline(always)]
    pub(super) fn start(&mut self) -> *mut T {
        self.0.as_mut_ptr().cast()
    }
}
