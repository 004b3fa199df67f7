//! What each compiler is told, so that its arithmetic is the CPU's.

use crate::Vendor;

/// Each option beside the first version that has it.
const NVRTC: &[(&str, (u32, u32))] = &[
    ("--std=c++17", (12, 0)),
    ("--fmad=false", (12, 0)),
    ("--ftz=false", (12, 0)),
    ("--prec-div=true", (12, 0)),
    ("--prec-sqrt=true", (12, 0)),
    ("--device-int128", (12, 0)),
    // Leaves textures and the device runtime out of the built-in header.
    ("--minimal", (12, 4)),
    // NVRTC's own cache would repeat ours, and starts the driver.
    ("--no-cache", (12, 9)),
];

const HIPRTC: &[&str] = &[
    "-std=c++17",
    "-O3",
    "-ffp-contract=off",
    "-fno-strict-aliasing",
    // A loop that never ends is not undefined in Rust.
    "-fno-finite-loops",
    "-fno-gpu-flush-denormals-to-zero",
    "-fhip-fp32-correctly-rounded-divide-sqrt",
];

pub(super) fn for_compiler(vendor: Vendor, version: (u32, u32), architecture: &str) -> Vec<String> {
    let target = format!("{}={architecture}", vendor.pick("--gpu-architecture", "--offload-arch"));
    let rest: Vec<&str> = match vendor {
        Vendor::Nvidia => NVRTC.iter().filter(|(_, since)| version >= *since).map(|row| row.0).collect(),
        Vendor::Amd => HIPRTC.to_vec(),
    };
    [target].into_iter().chain(rest.into_iter().map(String::from)).collect()
}
