//! The conformance suite and the example programs pass on simulated AMD GPUs, and hipRTC makes sound code of their
//! kernels. Run it with `--include-ignored`.

mod suite_kernels;

use impel_driver::{Binary, Compiler, Vendor, available_or_skip};
use suite_kernels::Kernel;

const MAX_SHARED_BYTES: u32 = 64 << 10;

#[test]
#[ignore = "takes minutes"]
fn kernels_for_cdna_compile_and_fit() {
    compile_for("conformance", &["gfx942", "gfx90a"]);
}

#[test]
#[ignore = "takes minutes"]
fn kernels_for_rdna_compile_and_fit() {
    compile_for("conformance", &["gfx1100", "gfx1201"]);
}

#[test]
#[ignore = "takes a minute"]
fn kernels_of_the_example_programs_compile_and_fit() {
    compile_for("programs", &["gfx942"]);
}

fn compile_for(suite: &str, architectures: &[&str]) {
    if let Some(compiler) = available_or_skip("hiprtc", Compiler::load(Vendor::Amd)) {
        suite_kernels::compile(&compiler, suite, architectures, find_flaw);
    }
}

fn find_flaw(kernel: &Kernel<'_>, binary: &Binary) -> Option<String> {
    let (lanes, spills) = (metadata(binary, ".wavefront_size"), metadata(binary, ".vgpr_spill_count"));
    let shared_bytes = metadata(binary, ".group_segment_fixed_size") + dynamic_shared_bytes(kernel);
    let private_bytes = metadata(binary, ".private_segment_fixed_size");
    // The emitter declares a stack only for large arrays. Small ones stay in memory if their indices are computed.
    let (has_large_arrays, has_arrays) = (kernel.source.contains("stack["), kernel.source.contains("local0"));
    if lanes != if kernel.architecture.starts_with("gfx9") { 64 } else { 32 } {
        Some(format!("its waves have {lanes} lanes"))
    } else if shared_bytes > MAX_SHARED_BYTES {
        Some(format!("it needs {shared_bytes} bytes of shared memory"))
    } else if spills > 0 && !has_large_arrays || private_bytes > 0 && !has_arrays {
        Some(format!("it spills {spills} registers, and needs {private_bytes} bytes of private memory"))
    } else {
        None
    }
}

/// What the first line of a dumped source says.
fn dynamic_shared_bytes(kernel: &Kernel<'_>) -> u32 {
    let (before, _) = kernel.source.split_once(" bytes of shared memory").unwrap();
    before.rsplit(' ').next().unwrap().parse().unwrap()
}

/// The number that follows `key` in the MessagePack note of a code object with one kernel.
fn metadata(binary: &Binary, key: &str) -> u32 {
    let start = binary.bytes().windows(key.len()).position(|window| window == key.as_bytes());
    match binary.bytes()[start.unwrap_or_else(|| panic!("the metadata has no {key}")) + key.len()..] {
        [small @ ..0x80, ..] | [0xcc, small, ..] => small.into(),
        [0xcd, a, b, ..] => u16::from_be_bytes([a, b]).into(),
        [0xce, a, b, c, d, ..] => u32::from_be_bytes([a, b, c, d]),
        _ => panic!("{key} is not a number"),
    }
}
