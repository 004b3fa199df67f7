//! Sorts a cudarc buffer in place, and lends a result back to cudarc. It needs an NVIDIA GPU and `--features cudarc`.

use std::error::Error;

use cudarc::driver::CudaContext;
use impel::prelude::*;

fn main() -> Result<(), Box<dyn Error>> {
    // This comes first because it reports a missing driver, where cudarc would panic.
    let dev = Device::cuda(0)?;
    let stream = CudaContext::new(0)?.new_stream()?;

    let mut keys = Vec::from_iter((0..1_000_000u32).map(|i| i.wrapping_mul(2_654_435_761)));
    let mut buffer = stream.clone_htod(&keys)?;
    dev.borrow_cudarc_mut(&mut buffer, |mut items| items.sort())?;
    keys.sort_unstable();
    assert!(stream.clone_dtoh(&buffer)? == keys);
    println!("sorted a cudarc buffer of {} keys in place on {dev}", keys.len());

    let odd = dev.borrow_cudarc(&buffer, |items| items.iter().filter(op!(|key| key % 2 == 1)).collect())?;
    let seen = odd.as_slice().lend_to_cudarc(&stream, |view| stream.clone_dtoh(&view))??;
    keys.retain(|key| key % 2 == 1);
    assert!(seen == keys);
    println!("cudarc read the {} odd ones from a DeviceVec", seen.len());
    Ok(())
}
