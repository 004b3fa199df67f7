//! Lists the devices of this machine. For one that cannot be used, it says why and what to install.

use std::fs;

use impel::prelude::*;
use impel_driver::{Cache, Compiler, Gpu, Vendor};

fn main() {
    // The runtimes load first, as in any program. ROCm may need a newer C++ library than NVRTC would bring in.
    let counts = Vendor::ALL.map(Gpu::count);
    for (vendor, count) in Vendor::ALL.into_iter().zip(counts) {
        let (prefix, pci_id) = if vendor == Vendor::Nvidia { ("cuda", "0x10de") } else { ("hip", "0x1002") };
        println!("{vendor}");
        match (count, Gpu::open(vendor, 0)) {
            (Err(error), _) => println!("  unusable: {error}"),
            (Ok(0), Err(error)) => match cards_on_the_bus(pci_id) {
                0 => println!("  {error}"),
                cards => println!("  unusable: the PCI bus has {cards}, but there is {error}"),
            },
            (Ok(count), _) => (0..count).for_each(|ordinal| describe(vendor, prefix, ordinal)),
        }
        match Compiler::load(vendor) {
            Ok(compiler) => println!("  compiler: {compiler:?}"),
            Err(error) => println!("  compiler: {error}"),
        }
    }
    println!(
        "CPU\n  cpu: {} threads\n  seq: 1 thread\n  sim: a simulated GPU, for tests",
        rayon::current_num_threads()
    );

    match Cache::from_env().folder() {
        Some(folder) => println!("\nCompiled kernels are kept in {}", folder.display()),
        None => println!(
            "\nCompiled kernels are not kept: IMPEL_CACHE is `off`, or its folder is not this user's alone"
        ),
    }
    match Device::best() {
        Ok(dev) => println!("Device::best() gives {dev}"),
        Err(error) => println!("Device::best() fails: {error}"),
    }
}

fn describe(vendor: Vendor, prefix: &str, ordinal: usize) {
    let name = format!("{prefix}:{ordinal}");
    match Gpu::open(vendor, ordinal).as_ref().map(Gpu::properties) {
        Ok(card) => {
            let (architecture, gibibytes) = (&card.architecture, card.total_memory >> 30);
            println!("  {name}: {}, {architecture}, {gibibytes} GiB", card.name);
        }
        Err(_) => println!("  {name}"),
    }
    match try_out(&name) {
        Ok(free) => println!("    usable: it ran a kernel, and has {} GiB free", free >> 30),
        Err(error) => println!("    unusable: {error}"),
    }
}

/// Runs a kernel, and gives the free memory.
fn try_out(name: &str) -> impel::Result<u64> {
    let dev: Device = name.parse()?;
    assert_eq!(dev.range(1..101u32).sum()?, 5050);
    Ok(dev.available_memory()?.unwrap_or(0))
}

/// How many display controllers and accelerators of a maker Linux sees, whether or not they have a driver.
fn cards_on_the_bus(maker: &str) -> usize {
    let is_card = |entry: &fs::DirEntry| {
        let [vendor, class] =
            ["vendor", "class"].map(|file| fs::read_to_string(entry.path().join(file)).unwrap_or_default());
        vendor.trim() == maker && (class.starts_with("0x03") || class.starts_with("0x12"))
    };
    fs::read_dir("/sys/bus/pci/devices").into_iter().flatten().flatten().filter(is_card).count()
}
