//! A kernel that halves one number, faults if it is odd, and can leave the half as an answer.

use impel_ir::Statement::{Assign, Atomic, Barrier, Fence, If, Load, Store};
use impel_ir::{
    Access, Address, Binary, Constant, Expression, FaultSite, Kernel, Operand, Ordering, Position, Program,
    Register, Scalar, Scope, Space, Statement, Update,
};

use super::gpu;
use crate::device::{self, Answer, Batch, FAULT_HEADER_BYTES, Gpu};
use crate::{AsDeviceSlice, AsDeviceSliceMut, Fault, Result};

const INPUT: u32 = FAULT_HEADER_BYTES as u32;
const OUTPUT: u32 = INPUT + 8;
const FLAG: u32 = OUTPUT + 8;
const FLAG_VALUE: u32 = FLAG + 8;
const ARGUMENT_BYTES: u32 = FLAG_VALUE + 4;

/// The fault that halving `number` gives.
pub(super) fn odd(number: u32) -> Fault {
    Fault { cause: format!("{number} leaves 1 over"), file: "halve.rs", line: 7 }
}

/// Writes half of `from`'s first item to `to`'s first, as if that were all of it.
pub(super) fn halve(mut to: impl AsDeviceSliceMut<u32>, from: impl AsDeviceSlice<u32>) -> Result<()> {
    let (to, from) = (to.as_device_slice_mut(), from.as_device_slice());
    let (gpu, uses) =
        (gpu(to.device()), [to.usage(device::Access::Overwrite), from.usage(device::Access::Read)]);
    gpu.submit(&uses, |batch| launch(gpu, batch, from.address(), to.address(), None))
}

/// Starts to halve `from`'s first item for the host.
pub(super) fn ask_for_half<'a>(from: crate::DeviceSlice<'a, u32>) -> Result<Answer<'a>> {
    let gpu = gpu(from.device());
    gpu.submit(&[from.usage(device::Access::Read)], |batch| {
        let answer = batch.answer(4)?;
        launch(gpu, batch, from.address(), answer.address(), Some(&answer))?;
        Ok(answer)
    })
}

pub(super) fn launch(
    gpu: Gpu<'_>,
    batch: &mut Batch<'_, '_>,
    input: u64,
    output: u64,
    answer: Option<&Answer<'_>>,
) -> Result<()> {
    let kernel = gpu.kernel(&[u64::MAX], || Ok(program(gpu, "halve")))?;
    let (flag, value) = answer.map_or((0, 0), |answer| (answer.flag_address(), answer.flag_value()));
    let mut words = [0, 0, 0, 0, input, output, flag, value.into()].map(u64::to_le_bytes);
    // SAFETY: the kernel reads one word of the input, and writes one of the output and the flag.
    unsafe { batch.launch(&kernel, 1, &mut words.as_flattened_mut()[..ARGUMENT_BYTES as usize]) }
}

/// Every thread faults on an odd number, so that they compete for the record.
pub(super) fn program(gpu: Gpu<'_>, name: &str) -> Program {
    let warp_width = gpu.target().warp_width;
    let (name, threads) = (name.into(), 2 * warp_width);
    let mut b =
        Builder(Kernel { name, threads, warp_width, argument_bytes: ARGUMENT_BYTES, ..Kernel::default() });
    let input = b.argument(Scalar::U64, INPUT);
    let number = b.load(Scalar::U32, global(input));
    let remainder = b.binary(Scalar::U32, Binary::And, number, word(1));
    let is_odd = b.binary(Scalar::Bool, Binary::Ne, remainder, word(0));
    b.when(is_odd, |b| b.report_fault([number, remainder]));
    b.0.body.push(Barrier);
    let thread = b.assign(Scalar::U32, Expression::Position(Position::Thread));
    let is_first = b.binary(Scalar::Bool, Binary::Eq, thread, word(0));
    b.when(is_first, |b| {
        let (output, half) =
            (b.argument(Scalar::U64, OUTPUT), b.binary(Scalar::U32, Binary::Shr, number, word(1)));
        b.store(output, half, Access::Plain);
        let (flag, value) = (b.argument(Scalar::U64, FLAG), b.argument(Scalar::U32, FLAG_VALUE));
        let is_wanted = b.binary(Scalar::Bool, Binary::Ne, value, word(0));
        b.when(is_wanted, |b| b.store(flag, value, Access::Atomic(Ordering::Release, Scope::System)));
    });
    let site = |cause: &str, line| FaultSite { cause: cause.into(), file: "halve.rs", line };
    Program {
        kernel: b.0,
        block_items: 1,
        operators: Vec::new(),
        faults: vec![site("never reached", 3), site("{0} leaves {1} over", 7)],
    }
}

fn word(value: u32) -> Operand {
    Operand::Constant(Constant::new(Scalar::U32, value.into()))
}

fn global(offset: Operand) -> Address {
    Address { space: Space::Global, offset }
}

struct Builder(Kernel);

impl Builder {
    fn define(&mut self, ty: Scalar, statement: impl FnOnce(Register) -> Statement) -> Operand {
        let register = Register(self.0.registers.len() as u32);
        self.0.registers.push(ty);
        self.0.body.push(statement(register));
        Operand::Register(register)
    }

    fn assign(&mut self, ty: Scalar, expression: Expression) -> Operand {
        self.define(ty, |register| Assign(register, expression))
    }

    fn binary(&mut self, ty: Scalar, op: Binary, a: Operand, b: Operand) -> Operand {
        self.assign(ty, Expression::Binary(op, a, b))
    }

    fn load(&mut self, ty: Scalar, from: Address) -> Operand {
        self.define(ty, |register| Load { into: vec![register], from, access: Access::Plain })
    }

    fn argument(&mut self, ty: Scalar, offset: u32) -> Operand {
        self.load(ty, Address { space: Space::Arguments, offset: word(offset) })
    }

    fn store(&mut self, address: Operand, value: Operand, access: Access) {
        self.0.body.push(Store { values: vec![value], to: global(address), access });
    }

    fn when(&mut self, condition: Operand, then: impl FnOnce(&mut Self)) {
        let start = self.0.body.len();
        then(self);
        let then = self.0.body.split_off(start);
        self.0.body.push(If { condition, then, otherwise: Vec::new() });
    }

    fn report_fault(&mut self, details: [Operand; 2]) {
        let (at, value) = (global(self.argument(Scalar::U64, 8)), self.argument(Scalar::U32, 16));
        let (update, ordering, scope) = (Update::Swap, Ordering::Relaxed, Scope::Device);
        let old = self.define(Scalar::U32, |old| Atomic { old, update, at, value, ordering, scope });
        let has_won = self.binary(Scalar::Bool, Binary::Ne, old, value);
        self.when(has_won, |b| {
            let record = b.argument(Scalar::U64, 0);
            b.store(record, word(2), Access::Plain);
            for (offset, detail) in [8, 16].into_iter().zip(details) {
                let offset = Operand::Constant(Constant::new(Scalar::U64, offset));
                let address = b.binary(Scalar::U64, Binary::Add, record, offset);
                let detail = b.assign(Scalar::U64, Expression::Convert(detail));
                b.store(address, detail, Access::Plain);
            }
            b.0.body.push(Fence(Scope::System));
        });
    }
}
