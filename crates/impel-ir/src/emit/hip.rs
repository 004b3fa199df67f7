//! The intrinsics in HIP C++.

use super::prelude::Definition;
use super::value::{Value, memory_type, pack, type_name, unpack};
use super::{Atomic, Place, Vendor};
use crate::{Access, Kernel, Ordering, Scalar, Scope, Shuffle, Space, Update};

pub(super) struct Hip;

impl Vendor for Hip {
    fn definitions(&self) -> &'static [Definition] {
        &[
            ("u32x2", "typedef unsigned __attribute__((ext_vector_type(2))) u32x2;"),
            ("u32x4", "typedef unsigned __attribute__((ext_vector_type(4))) u32x4;"),
            ("IN_SPACE", "#define IN_SPACE(n) __attribute__((address_space(n)))"),
            ("pinned", "#define pinned(word) word"),
            // Going through the parameter would copy it to the stack where an offset is not constant.
            ("ARGUMENTS", "#define ARGUMENTS (const u8 IN_SPACE(4)*)__builtin_amdgcn_kernarg_segment_ptr()"),
        ]
    }

    /// HIP counts the waves on each of a compute unit's four SIMDs, and every chip has room for eight.
    fn occupancy(&self, kernel: &Kernel) -> u32 {
        (kernel.resident_blocks * kernel.threads / kernel.warp_width).div_ceil(4).min(8)
    }

    fn parameter(&self) -> &'static str {
        "const Arguments arguments"
    }

    fn shared_address(&self) -> &'static str {
        "u8 IN_SPACE(3)* const shared = (u8 IN_SPACE(3)*)shared_memory;"
    }

    fn assume_stack_written(&self) -> &'static str {
        r#"asm volatile("" :: "v"((u8 IN_SPACE(5)*)stack) : "memory");"#
    }

    /// An option says it, where an `asm` statement would keep unrolled iterations from overlapping.
    fn may_not_end(&self) -> Option<&'static str> {
        None
    }

    fn thread_in_loop(&self) -> &'static str {
        "threadIdx.x"
    }

    fn load(&self, into: &[Value], from: Place, access: Access) -> String {
        let pointer = pointer(memory_type(into), from);
        let packed = match access {
            Access::Plain | Access::ReadOnly | Access::Lazy => format!("*{pointer}"),
            Access::Streaming => format!("__builtin_nontemporal_load({pointer})"),
            Access::Atomic(ordering, scope) => {
                format!(
                    "__hip_atomic_load({pointer}, {}, {})",
                    ordering_name(ordering, from),
                    scope_name(scope)
                )
            }
        };
        unpack(into, &packed)
    }

    fn store(&self, values: &[Value], to: Place, access: Access) -> String {
        let (pointer, packed) = (pointer(memory_type(values), to), pack(values));
        match access {
            Access::Plain | Access::ReadOnly | Access::Lazy => format!("*{pointer} = {packed};"),
            Access::Streaming => format!("__builtin_nontemporal_store({packed}, {pointer});"),
            Access::Atomic(ordering, scope) => {
                format!(
                    "__hip_atomic_store({pointer}, {packed}, {}, {});",
                    ordering_name(ordering, to),
                    scope_name(scope)
                )
            }
        }
    }

    fn atomic(&self, Atomic { old, update, at, value, ordering, scope, .. }: Atomic) -> String {
        let ty = type_name(old.ty);
        let (pointer, success, scope) = (pointer(ty, at), ordering_name(ordering, at), scope_name(scope));
        let function = match update {
            Update::Add => "fetch_add",
            Update::Min => "fetch_min",
            Update::Max => "fetch_max",
            Update::And => "fetch_and",
            Update::Or => "fetch_or",
            Update::Xor => "fetch_xor",
            Update::Swap => "exchange",
            Update::SwapIf(operand) => {
                let failure = match ordering {
                    Ordering::Release => Ordering::Relaxed,
                    Ordering::AcqRel => Ordering::Acquire,
                    same => same,
                };
                let failure = ordering_name(failure, at);
                let expected = Value { operand, ty: old.ty };
                let arguments = format!("{pointer}, &t, {value}, {success}, {failure}, {scope}");
                return format!(
                    "{{ {ty} t = {expected}; __hip_atomic_compare_exchange_strong({arguments}); {old} = t; }}"
                );
            }
        };
        format!("{old} = __hip_atomic_{function}({pointer}, {value}, {success}, {scope});")
    }

    fn fence(&self, scope: Scope) -> String {
        let scope = match scope {
            Scope::Block => "workgroup",
            Scope::Device => "agent",
            Scope::System => "",
        };
        format!(r#"__builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "{scope}");"#)
    }

    fn warp_barrier(&self) -> &'static str {
        concat!(
            r#"__builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront"); "#,
            "__builtin_amdgcn_wave_barrier(); ",
            r#"__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");"#,
        )
    }

    fn prefetch(&self, _: Value, _: u32) -> String {
        String::new()
    }

    /// The unit is 64 cycles, and the count has seven bits.
    fn sleep(&self, nanoseconds: u32) -> String {
        format!("__builtin_amdgcn_s_sleep({});", (nanoseconds / 32).clamp(1, 127))
    }

    fn shuffle(&self, shuffle: Shuffle, value: Value, selector: Value, width: u32) -> String {
        let lane = format!("(threadIdx.x % {width})");
        let source = match shuffle {
            Shuffle::From => selector.to_string(),
            Shuffle::Up => format!("{lane} - ({selector} <= {lane} ? {selector} : 0)"),
            Shuffle::Down => format!("{lane} + ({selector} < {width} - {lane} ? {selector} : 0)"),
            Shuffle::Xor => format!("{lane} ^ ({selector} < {width} ? {selector} : 0)"),
        };
        format!("__builtin_amdgcn_ds_bpermute(({source}) * 4, {value})")
    }

    fn ballot(&self, condition: Value, width: u32) -> String {
        format!("__builtin_amdgcn_ballot_w{width}({condition})")
    }

    fn matching_lanes(&self, value: Value, bits: u32, width: u32) -> String {
        let all = if width == 32 { "~0u" } else { "~0ull" };
        let alike = (0..bits).map(|bit| format!("({value} & {}u)", 1u32 << bit)).map(|is_set| {
            format!("(__builtin_amdgcn_ballot_w{width}({is_set} != 0) ^ ({is_set} ? 0 : {all}))")
        });
        alike.collect::<Vec<_>>().join(" & ")
    }

    fn hidden_bit(&self, _: Value, _: u32) -> Option<String> {
        None
    }

    fn saturating_conversion(&self, _: Scalar, _: Scalar) -> Option<&'static str> {
        None
    }
}

fn pointer(ty: &str, at: Place) -> String {
    match at.space {
        Space::Global => format!("({ty} IN_SPACE(1)*){at}"),
        Space::Shared => format!("({ty} IN_SPACE(3)*){at}"),
        Space::Arguments => format!("(const {ty} IN_SPACE(4)*){at}"),
        Space::Local(_) => format!("({ty}*){at}"),
    }
}

fn ordering_name(ordering: Ordering, at: Place) -> &'static str {
    match ordering {
        Ordering::Relaxed => "__ATOMIC_RELAXED",
        // The weaker orderings would leave accesses to global memory unordered.
        _ if at.space == Space::Shared => "__ATOMIC_SEQ_CST",
        Ordering::Acquire => "__ATOMIC_ACQUIRE",
        Ordering::Release => "__ATOMIC_RELEASE",
        Ordering::AcqRel => "__ATOMIC_ACQ_REL",
        _ => "__ATOMIC_SEQ_CST",
    }
}

fn scope_name(scope: Scope) -> &'static str {
    match scope {
        Scope::Block => "__HIP_MEMORY_SCOPE_WORKGROUP",
        Scope::Device => "__HIP_MEMORY_SCOPE_AGENT",
        Scope::System => "__HIP_MEMORY_SCOPE_SYSTEM",
    }
}
