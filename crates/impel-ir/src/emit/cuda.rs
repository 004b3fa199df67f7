//! The intrinsics in CUDA C++.
//!
//! Global and shared memory are reached through inline PTX, which fixes the address space, the width and the
//! ordering of each access. `ptxas` still schedules these, and folds constants into their addresses.

use super::prelude::Definition;
use super::value::{Value, commas, memory_type, pack, type_name, unpack};
use super::{Atomic, Place, Vendor};
use crate::{Access, Kernel, Ordering, Scalar, Scope, Shuffle, Space, Update};

pub(super) struct Cuda;

impl Vendor for Cuda {
    fn definitions(&self) -> &'static [Definition] {
        &[
            ("u32x2", "struct __attribute__((aligned(8), may_alias)) u32x2 { u32 x, y; };"),
            ("u32x4", "struct __attribute__((aligned(16), may_alias)) u32x4 { u32 x, y, z, w; };"),
            (
                "FROM_SM_90",
                "#if __CUDA_ARCH__ >= 900\n#define FROM_SM_90(...) __VA_ARGS__\n#else\n#define FROM_SM_90(...)\n#endif",
            ),
            (
                "thread_here",
                r#"__device__ __forceinline__ u32 thread_here() {
  u32 thread;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
  __builtin_assume(thread < 1024);
  return thread;
}"#,
            ),
            (
                "pinned",
                r#"__device__ __forceinline__ u32 pinned(u32 word) {
  asm volatile("" : "+r"(word));
  return word;
}"#,
            ),
            // `blockIdx.y` is a 0 that the compiler cannot see. The `|` costs nothing, as it joins the `&`.
            (
                "masked",
                r#"__device__ __forceinline__ u32 masked(u32 word, u32 mask) {
  asm("or.b32 %0, %1, %2;" : "=r"(word) : "r"(word & mask), "r"(blockIdx.y));
  return word;
}"#,
            ),
            // The logic unit sets the pace here. So a vote is inverted by the multiplier, with a -1 that the compiler
            // cannot see, and votes are joined two at a time. In C++ this takes three times the instructions.
            // Bits are tested in fours: ptxas would fill all seven predicates at once, and then fail for want of one.
            (
                "matching_lanes",
                r#"__device__ __forceinline__ u32 matching_lanes(u32 value, u32 bits) {
  u32 peers = ~0u, votes[2] = {};
#pragma unroll
  for (u32 bit = 0; bit < bits; bit++) {
    asm volatile("{ .reg .pred set; .reg .b32 bit; and.b32 bit, %1, %2; setp.ne.u32 set, bit, 0; "
                 "vote.sync.ballot.b32 %0, set, -1; @!set mad.lo.s32 %0, %0, %3, %3; }"
                 : "=r"(votes[bit % 2])
                 : "r"(bit < 4 ? value : value * (16 * gridDim.y)), "r"(bit < 4 ? 1u << bit : 16u << bit),
                   "r"(-gridDim.y));
    if (bit == 0) peers = votes[0];
    else if (bit % 2 == 0) asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(peers) : "r"(votes[0]), "r"(votes[1]));
    else if (bit + 1 == bits) peers &= votes[1];
  }
  return peers;
}"#,
            ),
            // Older PTX cannot say that 16 bytes are one atomic. Its vector store is the same instruction.
            (
                "AS_ONE_WORD",
                r#"#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1204
#define AS_ONE_WORD(store) "{ .reg .b64 low, high; .reg .b128 word; mov.b64 low, {%1, %2}; mov.b64 high, {%3, %4}; " \
  "mov.b128 word, {low, high}; " store ".b128 [%0], word; }"
#else
#define AS_ONE_WORD(store) store ".v4.u32 [%0], {%1, %2, %3, %4};"
#endif"#,
            ),
            ("ARGUMENTS", "#define ARGUMENTS arguments.bytes"),
        ]
    }

    fn occupancy(&self, kernel: &Kernel) -> u32 {
        kernel.resident_blocks
    }

    fn parameter(&self) -> &'static str {
        "const __grid_constant__ Arguments arguments"
    }

    fn shared_address(&self) -> &'static str {
        // From sm_90 on the address takes four instructions, which `ptxas` would repeat in every branch.
        "const u32 shared = __shfl_sync(~0u, (u32)__cvta_generic_to_shared(shared_memory), 0);"
    }

    fn assume_stack_written(&self) -> &'static str {
        r#"asm volatile("" :: "l"(stack) : "memory");"#
    }

    fn may_not_end(&self) -> Option<&'static str> {
        Some(r#"asm volatile("");"#)
    }

    fn thread_in_loop(&self) -> &'static str {
        "thread_here()"
    }

    fn load(&self, into: &[Value], from: Place, access: Access) -> String {
        if matches!(from.space, Space::Local(_) | Space::Arguments) || access == Access::Lazy {
            return unpack(into, &format!("*(const {}*){from}", memory_type(into)));
        }
        let load = |ty: &str, outputs: &[String]| {
            let operands = format!("{}, [%{}]", group(0, outputs.len()), outputs.len());
            asm(&format!("{}.{ty} {operands}", instruction("ld", from, access)), outputs, &[address(from)])
        };
        match *into {
            [register] if register.ty.size() == 16 => {
                let load = load("v2.u64", &[output('l', "low"), output('l', "high")]);
                format!("{{ u64 low, high; {load} {register} = (u128)high << 64 | low; }}")
            }
            [register] if register.ty.size() < 4 => {
                format!("{{ u32 t; {} {register} = t; }}", load(&ptx_type(into), &[output('r', "t")]))
            }
            _ => {
                let outputs: Vec<_> = into.iter().map(|value| output(constraint(value.ty), value)).collect();
                load(&ptx_type(into), &outputs)
            }
        }
    }

    fn store(&self, values: &[Value], to: Place, access: Access) -> String {
        if let Space::Local(_) = to.space {
            return format!("*({}*){to} = {};", memory_type(values), pack(values));
        }
        let (ty, mut inputs) = match *values {
            [value] if value.ty.size() == 16 => (
                "v2.u64".into(),
                vec![format!(r#""l"((u64){value})"#), format!(r#""l"((u64)({value} >> 64))"#)],
            ),
            _ => (ptx_type(values), values.iter().copied().map(input).collect()),
        };
        let operands = format!("[%0], {}", group(1, inputs.len()));
        inputs.insert(0, address(to));
        let store = instruction("st", to, access);
        if values.len() == 4 && matches!(access, Access::Atomic(..)) {
            return format!(r#"asm volatile(AS_ONE_WORD("{store}") :: {} : "memory");"#, commas(&inputs));
        }
        asm(&format!("{store}.{ty} {operands}"), &[], &inputs)
    }

    fn atomic(&self, Atomic { old, is_old_read, update, at, value, ordering, scope }: Atomic) -> String {
        let mut inputs = vec![address(at), input(value)];
        let bits = old.ty.bits();
        let operation = match update {
            Update::Add if old.ty.is_float() => format!("add.f{bits}"),
            Update::Add => format!("add.u{bits}"),
            Update::Min => format!("min.{}", ptx_type(&[old])),
            Update::Max => format!("max.{}", ptx_type(&[old])),
            Update::And => format!("and.b{bits}"),
            Update::Or => format!("or.b{bits}"),
            Update::Xor => format!("xor.b{bits}"),
            Update::Swap => format!("exch.b{bits}"),
            Update::SwapIf(operand) => {
                inputs.insert(1, input(Value { operand, ty: old.ty }));
                format!("cas.b{bits}")
            }
        };
        // `ptxas` would do this itself, but not in a kernel that has a fence, as all do that can fault.
        if !is_old_read
            && ordering == Ordering::Relaxed
            && !matches!(update, Update::Swap | Update::SwapIf(_))
        {
            let instruction = instruction("red", at, Access::Atomic(ordering, scope));
            return asm(&format!("{instruction}.{operation} [%0], %1"), &[], &inputs);
        }
        let instruction = instruction("atom", at, Access::Atomic(ordering, scope));
        let values = placeholders(2, inputs.len() - 1);
        asm(
            &format!("{instruction}.{operation} %0, [%1], {values}"),
            &[output(constraint(old.ty), old)],
            &inputs,
        )
    }

    fn fence(&self, scope: Scope) -> String {
        asm(&format!("fence.acq_rel.{}", scope_name(scope)), &[], &[])
    }

    fn warp_barrier(&self) -> &'static str {
        "__syncwarp();"
    }

    fn prefetch(&self, address: Value, bytes: u32) -> String {
        let instruction = format!("cp.async.bulk.prefetch.L2.global [%0], {}", bytes / 16 * 16);
        format!("FROM_SM_90({})", asm(&instruction, &[], &[format!(r#""l"({address} & ~15ull)"#)]))
    }

    fn sleep(&self, nanoseconds: u32) -> String {
        asm(&format!("nanosleep.u32 {nanoseconds}"), &[], &[])
    }

    fn shuffle(&self, shuffle: Shuffle, value: Value, selector: Value, _: u32) -> String {
        let direction = match shuffle {
            Shuffle::From => return format!("__shfl_sync(~0u, {value}, {selector})"),
            Shuffle::Up => "up",
            Shuffle::Down => "down",
            Shuffle::Xor => "xor",
        };
        // The hardware looks at five bits of the distance only.
        format!("__shfl_{direction}_sync(~0u, {value}, {selector} < 32 ? {selector} : 0)")
    }

    fn ballot(&self, condition: Value, _: u32) -> String {
        format!("__ballot_sync(~0u, {condition})")
    }

    fn matching_lanes(&self, value: Value, bits: u32, _: u32) -> String {
        format!("matching_lanes({value}, {bits})")
    }

    fn hidden_bit(&self, word: Value, bit: u32) -> Option<String> {
        let (unsigned, skipped) = (type_name(word.ty.unsigned()), bit / 32 * 32);
        Some(format!("({unsigned})masked((u32)({word} >> {skipped}), {}u) << {skipped}", 1u32 << (bit % 32)))
    }

    fn saturating_conversion(&self, from: Scalar, to: Scalar) -> Option<&'static str> {
        // The conversions with a 64-bit side do not give 0 for a NaN.
        match (from, to) {
            (Scalar::F32, Scalar::I32) => Some("__float2int_rz"),
            (Scalar::F32, Scalar::U32) => Some("__float2uint_rz"),
            _ => None,
        }
    }
}

fn asm(text: &str, outputs: &[String], inputs: &[String]) -> String {
    format!(r#"asm volatile("{text};" : {} : {} : "memory");"#, commas(outputs), commas(inputs))
}

/// A memory instruction up to its type. Orderings are mapped as in PTX's atomics ABI.
fn instruction(opcode: &str, at: Place, access: Access) -> String {
    let space = if at.space == Space::Shared { "shared" } else { "global" };
    let (ordering, scope) = match access {
        Access::Plain | Access::Lazy => return format!("{opcode}.{space}"),
        Access::ReadOnly => return format!("{opcode}.{space}.nc"),
        Access::Streaming => return format!("{opcode}.{space}.cs"),
        Access::Atomic(ordering, scope) => (ordering, scope_name(scope)),
    };
    match ordering {
        Ordering::Relaxed => format!("{opcode}.relaxed.{scope}.{space}"),
        Ordering::Acquire => format!("{opcode}.acquire.{scope}.{space}"),
        Ordering::Release => format!("{opcode}.release.{scope}.{space}"),
        Ordering::AcqRel => format!("{opcode}.acq_rel.{scope}.{space}"),
        _ if opcode == "st" => format!("fence.sc.{scope}; st.relaxed.{scope}.{space}"),
        _ => format!("fence.sc.{scope}; {opcode}.acquire.{scope}.{space}"),
    }
}

fn scope_name(scope: Scope) -> &'static str {
    match scope {
        Scope::Block => "cta",
        Scope::Device => "gpu",
        Scope::System => "sys",
    }
}

fn ptx_type(values: &[Value]) -> String {
    match values {
        [Value { ty, .. }] if ty.is_float() => format!("f{}", ty.bits()),
        [Value { ty, .. }] if ty.is_signed() => format!("s{}", ty.bits()),
        [Value { ty, .. }] => format!("u{}", ty.bits()),
        _ => format!("v{}.u32", values.len()),
    }
}

/// The class of PTX register that carries a `ty` of at most 8 bytes.
fn constraint(ty: Scalar) -> char {
    match ty {
        Scalar::F32 => 'f',
        Scalar::F64 => 'd',
        Scalar::U64 | Scalar::I64 => 'l',
        _ => 'r',
    }
}

fn output(constraint: char, variable: impl std::fmt::Display) -> String {
    format!(r#""={constraint}"({variable})"#)
}

fn input(value: Value) -> String {
    format!(r#""{}"({}{value})"#, constraint(value.ty), if value.ty.size() < 4 { "(u32)" } else { "" })
}

fn address(place: Place) -> String {
    format!(r#""{}"({place})"#, constraint(place.offset.ty))
}

fn placeholders(first: usize, count: usize) -> String {
    commas((first..first + count).map(|index| format!("%{index}")))
}

/// A scalar or vector operand.
fn group(first: usize, count: usize) -> String {
    if count == 1 { placeholders(first, 1) } else { format!("{{{}}}", placeholders(first, count)) }
}
