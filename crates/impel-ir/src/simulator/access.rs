//! Loads, stores and atomic updates, with all their checks.

use super::Mistake;
use super::global::Global;
use super::instruction::{Change, Location};
use super::lanes::{Registers, Slot, lanes_in};
use super::program::Program;
use super::shared::Shared;
use super::violation::Failure;
use super::visibility::{Observer, Visibility};
use crate::evaluate::binary;
use crate::{Access, Constant, Ordering, Scalar, Scope, Space};

/// What an access does, as far as the checks care.
#[derive(Clone, Copy)]
pub(super) enum Touch {
    Read,
    ReadOnly,
    Write,
    AtomicRead,
    AtomicWrite,
    AtomicUpdate,
}

impl Touch {
    pub(super) fn reads(self) -> bool {
        !matches!(self, Self::Write | Self::AtomicWrite)
    }

    fn writes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicWrite | Self::AtomicUpdate)
    }
}

/// The memory that all blocks of a launch share.
pub(super) struct LaunchMemory<'a> {
    pub(super) global: &'a mut Global,
    pub(super) visibility: Visibility,
    pub(super) arguments: Vec<u8>,
    /// Advances whenever a byte of global or shared memory gets a different value.
    pub(super) version: u64,
}

/// The memory of one block.
pub(super) struct BlockMemory {
    pub(super) shared: Shared,
    pub(super) observer: Observer,
}

/// The active lanes of a warp, and all that they can reach.
pub(super) struct Accessor<'a, 'b> {
    pub(super) program: &'b Program,
    pub(super) launch: &'a mut LaunchMemory<'b>,
    pub(super) block: &'a mut BlockMemory,
    pub(super) registers: &'a mut Registers<'b>,
    /// Each lane's frame in turn.
    pub(super) locals: &'a mut [u8],
    pub(super) warp: usize,
    pub(super) active: u64,
}

impl Accessor<'_, '_> {
    pub(super) fn load(&mut self, into: &[u32], from: &Location) -> Result<(), Failure> {
        let touch = match from.access {
            Access::Plain | Access::Lazy | Access::Streaming => Touch::Read,
            Access::ReadOnly => Touch::ReadOnly,
            Access::Atomic(..) => Touch::AtomicRead,
        };
        let row_bits = from.bytes * 8 / into.len() as u32;
        self.each_lane(from, touch, |registers, lane, mut bits| {
            for &row in into {
                registers.set(row, lane, bits as u64);
                bits >>= row_bits;
            }
            None
        })
    }

    pub(super) fn store(&mut self, values: &[Slot], mask: u64, to: &Location) -> Result<(), Failure> {
        let touch = if let Access::Atomic(..) = to.access { Touch::AtomicWrite } else { Touch::Write };
        let row_bits = to.bytes * 8 / values.len() as u32;
        self.each_lane(to, touch, |registers, lane, _| {
            let rows = values.iter().rev().map(|&value| u128::from(registers.get(value, lane) & mask));
            Some(rows.fold(0, |bits, row| bits << row_bits | row))
        })
    }

    pub(super) fn atomic(
        &mut self,
        old: u32,
        ty: Scalar,
        change: Change,
        value: Slot,
        at: &Location,
    ) -> Result<(), Failure> {
        self.each_lane(at, Touch::AtomicUpdate, |registers, lane, bits| {
            let operand = |slot| Constant::new(ty, registers.get(slot, lane).into());
            let (held, value) = (Constant::new(ty, bits), operand(value));
            let new = match change {
                Change::Combine(op) => binary(op, held, value),
                Change::Swap => Some(value),
                Change::SwapIf(expected) => (held == operand(expected)).then_some(value),
            };
            registers.set(old, lane, bits as u64);
            new.map(Constant::bits)
        })
    }

    /// Acquires and releases as a fence or an atomic access does.
    pub(super) fn synchronize(&mut self, ordering: Ordering, scope: Scope) {
        if scope == Scope::Block || ordering == Ordering::Relaxed {
            return;
        }
        if ordering != Ordering::Acquire {
            self.launch.visibility.release(&mut self.block.observer);
        }
        if ordering != Ordering::Release {
            self.launch.visibility.acquire(&mut self.block.observer);
        }
    }

    /// Gives `exchange` each active lane and the bits at its address, and stores the bits that it returns.
    #[inline(always)]
    fn each_lane(
        &mut self,
        at: &Location,
        touch: Touch,
        exchange: impl Fn(&mut Registers, usize, u128) -> Option<u128>,
    ) -> Result<(), Failure> {
        match at.bytes {
            1 => self.each_lane_sized::<1>(at, touch, exchange),
            2 => self.each_lane_sized::<2>(at, touch, exchange),
            4 => self.each_lane_sized::<4>(at, touch, exchange),
            8 => self.each_lane_sized::<8>(at, touch, exchange),
            16 => self.each_lane_sized::<16>(at, touch, exchange),
            bytes => panic!("no access has {bytes} bytes"),
        }?;
        if let Access::Atomic(ordering, scope) = at.access {
            self.synchronize(ordering, scope);
        }
        Ok(())
    }

    #[inline(always)]
    fn each_lane_sized<const SIZE: usize>(
        &mut self,
        at: &Location,
        touch: Touch,
        exchange: impl Fn(&mut Registers, usize, u128) -> Option<u128>,
    ) -> Result<(), Failure> {
        let Self { program, launch, block, registers, locals, warp, active } = self;
        let offset_mask = if at.space == Space::Global { u64::MAX } else { u32::MAX.into() };
        let mut changed = false;
        for lane in lanes_in(*active) {
            let offset = registers.get(at.offset, lane) & offset_mask;
            let fail = |mistake| Failure { mistake, lane, address: Some((at.space, offset)) };
            if !offset.is_multiple_of(SIZE as u64) {
                return Err(fail(Mistake::Misaligned));
            }
            let start = offset as usize;
            let bytes: &mut [u8; SIZE] = match at.space {
                Space::Global => reach_global(launch, &mut block.observer, offset, touch),
                Space::Shared if start + SIZE > program.shared_bytes => Err(Mistake::OutOfBounds),
                Space::Shared => {
                    let shared = &mut block.shared;
                    shared
                        .touch(start, SIZE, touch, *warp, lane)
                        .and_then(|()| within(&mut shared.bytes, start))
                }
                Space::Local(local) => {
                    let in_frame =
                        program.frame.offsets[local as usize].expect("every local is in the frame");
                    let from_local = &mut locals[lane * program.frame.bytes as usize + in_frame as usize..];
                    within(&mut from_local[..program.local_bytes[local as usize] as usize], start)
                }
                Space::Arguments => within(&mut launch.arguments, start),
            }
            .map_err(fail)?;

            let mut old = [0; 16];
            old[..SIZE].copy_from_slice(bytes);
            if let Some(new) = exchange(registers, lane, u128::from_le_bytes(old)) {
                changed |= new != u128::from_le_bytes(old);
                bytes.copy_from_slice(&new.to_le_bytes()[..SIZE]);
            }
        }
        launch.version += u64::from(changed && !matches!(at.space, Space::Local(_)));
        Ok(())
    }
}

#[inline(always)]
fn within<const SIZE: usize, T>(memory: &mut [T], start: usize) -> Result<&mut [T; SIZE], Mistake> {
    memory.get_mut(start..).and_then(<[T]>::first_chunk_mut).ok_or(Mistake::OutOfBounds)
}

#[inline(always)]
fn reach_global<'a, const SIZE: usize>(
    launch: &'a mut LaunchMemory,
    observer: &mut Observer,
    address: u64,
    touch: Touch,
) -> Result<&'a mut [u8; SIZE], Mistake> {
    let (allocation, range) = launch.global.find(address, SIZE)?;
    let written = within::<SIZE, _>(&mut allocation.written, range.start)?;
    // Some bytes are enough: a wide load may cover padding that nobody stored.
    if touch.reads() && *written == [false; SIZE] {
        return Err(Mistake::Unwritten);
    }
    if touch.writes() {
        *written = [true; SIZE];
    }
    if allocation.marks.is_empty() {
        allocation.marks = launch.visibility.fresh_marks(allocation.written.len());
    }
    launch.visibility.touch(&mut allocation.marks, range.start, SIZE, touch, observer)?;
    within(&mut allocation.bytes, range.start)
}
