//! Round trips through a real GPU of either vendor.

use impel_driver::{
    Compiler, Error, Event, Function, Gpu, MAX_ARGUMENT_BYTES, Module, PinnedMemory, Stream, Vendor,
    available_or_skip,
};

fn gpu() -> Option<Gpu> {
    let open = Gpu::open(Vendor::Nvidia, 0).or_else(|error| Gpu::open(Vendor::Amd, 0).or(Err(error)));
    available_or_skip("gpu", open)
}

/// Compiles `body` as a kernel whose parameter is `a`, a struct of `fields`.
fn kernel(gpu: &Gpu, fields: &str, body: &str, shared_bytes: u32) -> Function {
    let source = format!("struct A {{ {fields} }}; extern \"C\" __global__ void test(A a) {{ {body} }}");
    let compiler = Compiler::for_gpu(gpu).unwrap();
    let binary = compiler.compile("test", &source, &gpu.properties().architecture).unwrap();
    Module::load(gpu, &binary).unwrap().function("test", shared_bytes).unwrap()
}

/// Runs one block of a kernel whose parameter is `unsigned* out` and then `rest`, and gives `out[..N]`.
///
/// # Safety
///
/// The kernel must be sound with these arguments, and write just those words.
unsafe fn run<const N: usize>(gpu: &Gpu, kernel: &Function, shared_bytes: u32, rest: &[u8]) -> [u32; N] {
    let (stream, out) = (Stream::new(gpu).unwrap(), PinnedMemory::new(gpu, 4 * N).unwrap());
    let arguments = [&out.device_address().to_ne_bytes(), rest].concat();
    // SAFETY: the caller's promise, and `out` is read after the wait.
    unsafe {
        stream.launch(kernel, 1, 64, shared_bytes, &arguments).unwrap();
        stream.synchronize().unwrap();
        out.as_ptr().cast::<[u32; N]>().read()
    }
}

#[test]
fn handles_can_be_shared_between_threads() {
    fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Gpu, Stream, Event, Module, Function, PinnedMemory, Compiler, Error)>();

    let Some(gpu) = gpu() else { return };
    let stream = Stream::new(&gpu).unwrap();
    assert_eq!(std::thread::spawn(move || stream.synchronize()).join().unwrap(), Ok(()));
}

#[test]
fn opening_agrees_with_counting() {
    for vendor in Vendor::ALL {
        match Gpu::count(vendor) {
            Ok(0) => assert!(Gpu::open(vendor, 0).unwrap_err().is_absent()),
            Ok(count) => {
                assert_eq!(Gpu::open(vendor, 0).unwrap(), Gpu::open(vendor, 0).unwrap());
                assert_eq!(
                    Gpu::open(vendor, count),
                    Err(Error::NoSuchOrdinal { vendor, ordinal: count, count })
                );
            }
            Err(unusable) => assert_eq!(Gpu::open(vendor, 0), Err(unusable)),
        }
    }
}

#[test]
fn properties_are_those_of_the_card() {
    let Some(gpu) = gpu() else { return };
    let properties = gpu.properties();
    assert!(!properties.name.is_empty() && properties.multiprocessors > 0, "{properties:?}");
    assert!(properties.max_shared_bytes >= 48 << 10, "{properties:?}");
    assert!((1..=properties.total_memory).contains(&gpu.available_memory().unwrap()));

    let width = kernel(&gpu, "unsigned* out;", "*a.out = warpSize;", 0);
    // SAFETY: it writes one word.
    assert_eq!(unsafe { run(&gpu, &width, 0, &[]) }, [properties.warp_width]);
}

#[test]
fn bytes_go_up_through_a_kernel_and_back() {
    const BYTES: usize = 1000 * 256;
    let Some(gpu) = gpu() else { return };
    let triple = kernel(&gpu, "unsigned char* x;", "a.x[blockIdx.x * blockDim.x + threadIdx.x] *= 3;", 0);
    let input: Vec<u8> = (0..BYTES).map(|i| (i % 251) as u8).collect();
    let mut output = vec![0; BYTES];
    let (stream, [first, second]) =
        (Stream::new(&gpu).unwrap(), [BYTES; 2].map(|n| gpu.allocate(n).unwrap()));
    // SAFETY: every buffer has `BYTES` bytes and outlives the wait.
    unsafe {
        stream.upload(first, input.as_ptr(), BYTES).unwrap();
        stream.launch(&triple, 1000, 256, 0, &first.to_ne_bytes()).unwrap();
        stream.launch(&triple, 0, 256, 0, &first.to_ne_bytes()).unwrap();
        stream.copy(second, first, BYTES).unwrap();
        stream.copy(0, 0, 0).unwrap();
        stream.fill(second + 1, 7, 3).unwrap();
        stream.download(output.as_mut_ptr(), second, BYTES).unwrap();
        stream.synchronize().unwrap();
        gpu.free(first).and(gpu.free(second)).unwrap();
    }
    let mut expected: Vec<u8> = input.iter().map(|byte| byte.wrapping_mul(3)).collect();
    expected[1..4].fill(7);
    assert!(output == expected);
}

#[test]
fn the_largest_parameter_arrives_whole() {
    let Some(gpu) = gpu() else { return };
    let bytes: Vec<u8> = (8..MAX_ARGUMENT_BYTES).map(|i| (i % 251) as u8).collect();
    let fields = format!("unsigned* out; unsigned char bytes[{}];", bytes.len());
    let sum =
        kernel(&gpu, &fields, "unsigned sum = 0; for (auto byte : a.bytes) sum += byte; *a.out = sum;", 0);
    // SAFETY: it takes these bytes and writes one word.
    let [total] = unsafe { run(&gpu, &sum, 0, &bytes) };
    assert_eq!(total, bytes.iter().map(|&byte| u32::from(byte)).sum::<u32>());
}

#[test]
fn a_block_can_have_all_the_shared_memory() {
    let Some(gpu) = gpu() else { return };
    let bytes = gpu.properties().max_shared_bytes;
    let last = bytes / 4 - 1;
    let body = format!(
        "extern __shared__ unsigned tile[]; tile[{last} - threadIdx.x] = threadIdx.x; __syncthreads();
         *a.out = tile[{last} - 5];"
    );
    // SAFETY: it stays within its shared memory and writes one word.
    assert_eq!(unsafe { run(&gpu, &kernel(&gpu, "unsigned* out;", &body, bytes), bytes, &[]) }, [5]);
}

#[test]
fn arithmetic_has_the_bits_of_the_cpu() {
    let Some(gpu) = gpu() else { return };
    let [x, y, tiny, seven] = [1.0 + f32::EPSILON, -1.0 - 2.0 * f32::EPSILON, f32::MIN_POSITIVE, 7.0];
    let body = "a.out[0] = a.x * a.x + a.y; a.out[1] = a.tiny / a.seven; a.out[2] = sqrtf(a.tiny / a.seven);";
    let kernel = kernel(&gpu, "float* out; float x, y, tiny, seven;", body, 0);
    // SAFETY: it takes four floats and writes three.
    let bits = unsafe { run(&gpu, &kernel, 0, [x, y, tiny, seven].map(f32::to_ne_bytes).as_flattened()) };
    assert_eq!(bits, [x * x + y, tiny / seven, (tiny / seven).sqrt()].map(f32::to_bits));
}

#[test]
fn an_event_orders_one_stream_after_another() {
    let Some(gpu) = gpu() else { return };
    let body = "for (long long start = clock64(); clock64() - start < 50000000;) {} *a.out = 42;";
    let slow = kernel(&gpu, "unsigned char* out;", body, 0);
    let (writer, reader) = (Stream::new(&gpu).unwrap(), Stream::new(&gpu).unwrap());
    let (written, read) = (Event::new(&gpu).unwrap(), Event::new(&gpu).unwrap());
    let (cell, out) = (gpu.allocate(1).unwrap(), PinnedMemory::new(&gpu, 1).unwrap());
    // SAFETY: each buffer has the one byte that is used, and the events order its uses.
    unsafe {
        writer.fill(cell, 0, 1).unwrap();
        writer.launch(&slow, 1, 1, 0, &cell.to_ne_bytes()).unwrap();
        written.record(&writer).unwrap();
        reader.wait_for(&written).unwrap();
        reader.download(out.as_ptr(), cell, 1).unwrap();
        read.record(&reader).unwrap();
        while !read.is_done().unwrap() {}
        read.synchronize().unwrap();
        assert_eq!((*out.as_ptr(), written.is_done()), (42, Ok(true)));
        gpu.free(cell).unwrap();
    }
}

#[test]
fn a_borrowed_stream_is_not_destroyed() {
    let Some(gpu) = gpu() else { return };
    let stream = Stream::new(&gpu).unwrap();
    // SAFETY: `stream` outlives the borrow.
    drop(unsafe { Stream::from_raw(&gpu, stream.as_raw()) });
    assert_eq!(stream.synchronize(), Ok(()));
}

#[test]
fn running_out_of_memory_says_how_much_and_does_no_harm() {
    let Some(gpu) = gpu() else { return };
    let too_much = 4 * gpu.properties().total_memory as usize;
    let error = gpu.allocate(too_much).unwrap_err();
    assert!(matches!(error, Error::OutOfMemory { bytes, .. } if bytes == Some(too_much)), "{error}");
    // SAFETY: it was just allocated.
    assert_eq!(unsafe { gpu.free(gpu.allocate(1).unwrap()) }, Ok(()));
}

#[test]
fn a_peer_copy_reaches_the_first_gpu_from_each() {
    let Some(gpu) = gpu() else { return };
    for ordinal in 0..Gpu::count(gpu.vendor()).unwrap() {
        let peer = Gpu::open(gpu.vendor(), ordinal).unwrap();
        let (ours, theirs) = (Stream::new(&gpu).unwrap(), Stream::new(&peer).unwrap());
        let (to, from, mut back) = (gpu.allocate(100).unwrap(), peer.allocate(100).unwrap(), [0; 100]);
        // SAFETY: each range is a whole block or array, and is read or freed after a wait.
        unsafe {
            theirs.fill(from, 7, 100).and_then(|()| theirs.synchronize()).unwrap();
            ours.copy_from_peer(to, &peer, from, 100).unwrap();
            ours.download(back.as_mut_ptr(), to, 100).and_then(|()| ours.synchronize()).unwrap();
            gpu.free(to).and(peer.free(from)).unwrap();
        }
        assert_eq!(back, [7; 100]);
    }
}
