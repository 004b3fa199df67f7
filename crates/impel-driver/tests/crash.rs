//! A kernel that crashes takes the GPU from its whole process, so this test has a process to itself.

use impel_driver::{Compiler, Event, Gpu, Module, PinnedMemory, Stream, Vendor, available_or_skip};

#[test]
fn a_crash_is_an_error_and_handles_still_drop_quietly() {
    // The HIP runtime aborts the process instead of reporting a crash.
    let need = if Gpu::open(Vendor::Amd, 0).is_ok() { "an NVIDIA card" } else { "gpu" };
    let Some(gpu) = available_or_skip(need, Gpu::open(Vendor::Nvidia, 0)) else { return };
    let source = r#"extern "C" __global__ void crash(int) { __trap(); }"#;
    let compiler = Compiler::for_gpu(&gpu).unwrap();
    let binary = compiler.compile("crash", source, &gpu.properties().architecture).unwrap();
    let crash = Module::load(&gpu, &binary).unwrap().function("crash", 0).unwrap();
    let stream = Stream::new(&gpu).unwrap();
    let _dropped_afterwards = (Event::new(&gpu).unwrap(), PinnedMemory::new(&gpu, 1).unwrap());

    // SAFETY: the kernel takes four bytes and touches no memory.
    unsafe { stream.launch(&crash, 1, 1, 0, &[0; 4]) }.unwrap();
    let error = stream.synchronize().unwrap_err().to_string();
    assert!(error.contains("cuStreamSynchronize") && error.contains("An earlier kernel crashed"), "{error}");
}
