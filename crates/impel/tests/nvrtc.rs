//! The kernels of the conformance suite compile with NVRTC. Run it with `--include-ignored`.

mod suite_kernels;

use impel_driver::{Compiler, Vendor, available_or_skip};

fn compile_for(architectures: &[&str]) {
    if let Some(compiler) = available_or_skip("nvrtc", Compiler::load(Vendor::Nvidia)) {
        suite_kernels::compile(&compiler, "conformance", architectures, |_, _| None);
    }
}

#[test]
#[ignore = "takes a minute"]
fn kernels_tuned_for_hopper_compile() {
    compile_for(&["sm_90"]);
}

/// The simulated `sm_75` refuses a kernel that needs more than its 64 KB of shared memory.
#[test]
#[ignore = "takes a minute"]
fn kernels_with_the_default_tuning_compile() {
    compile_for(&["sm_75", "sm_80", "sm_120"]);
}
