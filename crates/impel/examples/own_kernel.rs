//! A hand-written CUDA or HIP kernel reads one `DeviceVec` and writes another, on a stream of its own. It needs a GPU.
//!
//! Any way to launch a kernel will do. This one uses impel-driver, which needs no toolkit.

use std::error::Error;

use impel::prelude::*;
use impel_driver::{Cache, Compiler, Gpu, Module, Stream, Vendor};

const SOURCE: &str = r#"
struct Arguments { const unsigned* sorted; unsigned* gaps; unsigned long long count; };

extern "C" __global__ void gaps(Arguments a) {
    unsigned long long i = (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < a.count) a.gaps[i] = a.sorted[i + 1] - a.sorted[i];
}
"#;

const THREADS: u32 = 256;
const COUNT: u32 = 1_000_000;

fn main() -> Result<(), Box<dyn Error>> {
    let dev = Device::gpu()?;
    let gpu = Gpu::open(if dev.name().starts_with("cuda") { Vendor::Nvidia } else { Vendor::Amd }, 0)?;
    let (binary, _) = Cache::from_env().compile(
        &Compiler::for_gpu(&gpu)?,
        "gaps",
        SOURCE,
        &gpu.properties().architecture,
    )?;
    let kernel = Module::load(&gpu, &binary)?.function("gaps", 0)?;
    let stream = Stream::new(&gpu)?;
    // SAFETY: the stream is of this GPU, and is dropped after the handle.
    let theirs = unsafe { dev.with_raw_stream(stream.as_raw()) }?;

    let key = |i: u32| i.wrapping_mul(2_654_435_761);
    let mut keys = Vec::from_iter((0..=COUNT).map(key));
    let (mut sorted, mut gaps) = (dev.upload(&keys)?, DeviceVec::from_elem(&dev, 0u32, COUNT as usize)?);
    sorted.sort()?;

    // The kernel runs after the sort and before the download, with no wait on the host.
    let mut gaps_there = gaps.on_mut(&theirs)?;
    sorted.on(&theirs)?.lend(|sorted| {
        gaps_there.lend_mut(|gaps| {
            let arguments = [sorted.address(), gaps.address(), COUNT.into()].map(u64::to_ne_bytes);
            // SAFETY: the kernel keeps within the two vectors, which are lent to this stream.
            unsafe { stream.launch(&kernel, COUNT.div_ceil(THREADS), THREADS, 0, arguments.as_flattened()) }
        })
    })???;

    keys.sort_unstable();
    assert!(gaps.to_vec()?.into_iter().eq(keys.windows(2).map(|pair| pair[1] - pair[0])));
    println!("a hand-written kernel found the {COUNT} gaps in a sorted DeviceVec on {dev}");
    Ok(())
}
