//! Restates the HIP column as C++ assertions, and compiles them against ROCm's own headers.

use std::fmt::Write;
use std::mem::offset_of;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::*;
use crate::{CaptureMode, available_or_skip};

/// `Abi<T>` is `T` less what a call does not depend on: `const`, and the names of enums and opaque structs.
const PRELUDE: &str = r"
#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <cstddef>
#include <type_traits>
#include <amd_comgr/amd_comgr.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

template <class T> struct Erase {
    using type = std::conditional_t<std::is_enum_v<T> && sizeof(T) == sizeof(int), int, T>;
};
template <class T> using Abi = typename Erase<std::remove_cv_t<T>>::type;
template <> struct Erase<void> { using type = void; };
template <class T> struct Erase<T*> { using type = Abi<std::conditional_t<std::is_class_v<T>, void, T>>*; };
template <> struct Erase<hipDeviceProp_tR0600*> { using type = hipDeviceProp_tR0600*; };
template <class R, class... P> struct Erase<R(P...)> { using type = Abi<R>(Abi<P>...); };
";

fn in_cpp(rust: &str) -> String {
    if let Some(target) = rust.strip_prefix("*mut ").or(rust.strip_prefix("*const ")) {
        return in_cpp(target) + "*";
    }
    let name = match rust {
        "c_int" | "Status" => "int",
        "c_uint" => "unsigned",
        "c_ulonglong" => "unsigned long long",
        "f32" => "float",
        "Callback" => "void (*)(void*)",
        "c_char" => "char",
        "c_void" => "void",
        "u8" => "unsigned char",
        "usize" => "size_t",
        "Handle" | "Address" => "void*",
        "HipProperties" => "hipDeviceProp_tR0600",
        other => panic!("`{other}` has no C++ name here"),
    };
    name.into()
}

fn signatures() -> impl Iterator<Item = String> {
    let tables = [DriverApi::ROWS, CompilerApi::ROWS, HipApi::ROWS, ComgrApi::ROWS];
    tables.into_iter().flatten().map(|(names, parameters)| {
        let name = names.get(HIP.column).unwrap_or(&names[ONLY_COLUMN]);
        let parameters: Vec<_> = parameters.iter().map(|parameter| in_cpp(parameter)).collect();
        format!("std::is_same_v<Abi<decltype({name})>, int({})>", parameters.join(", "))
    })
}

fn numbers() -> Vec<String> {
    macro_rules! equal {
        ($($theirs:literal == $ours:expr,)*) => { vec![$(format!("({}) == {}", $theirs, $ours)),*] };
    }
    equal![
        "sizeof(hipDeviceProp_tR0600)" == size_of::<HipProperties>(),
        "alignof(hipDeviceProp_tR0600)" == align_of::<HipProperties>(),
        "offsetof(hipDeviceProp_tR0600, gcnArchName)" == offset_of!(HipProperties, architecture),
        "sizeof(hipDeviceProp_tR0600::gcnArchName)" == HipProperties::EMPTY.architecture.len(),
        "hipSuccess" == SUCCESS,
        "HIPRTC_SUCCESS" == SUCCESS,
        "AMD_COMGR_STATUS_SUCCESS" == SUCCESS,
        "hipErrorOutOfMemory" == OUT_OF_MEMORY,
        "hipErrorNoDevice" == NO_DEVICE,
        "hipErrorNoBinaryForGpu" == NO_BINARY_FOR_GPU,
        "hipErrorNotReady" == NOT_READY,
        "hipErrorIllegalAddress" == ILLEGAL_ADDRESS,
        "hipErrorLaunchFailure" == LAUNCH_FAILED,
        "hipStreamNonBlocking" == STREAM_NON_BLOCKING,
        "hipEventBlockingSync" == EVENT_BLOCKING,
        "hipStreamCaptureStatusNone" == CAPTURE_NONE,
        "hipStreamCaptureModeGlobal" == CaptureMode::Global as c_int,
        "hipStreamCaptureModeThreadLocal" == CaptureMode::ThreadLocal as c_int,
        "hipStreamCaptureModeRelaxed" == CaptureMode::Relaxed as c_int,
        "hipUserObjectNoDestructorSync" == OBJECT_WITHOUT_SYNC,
        "hipEventDisableTiming" == EVENT_WITHOUT_TIMING,
        "hipMemAttachGlobal" == MANAGED_FOR_ALL_STREAMS,
        "(HIP_VERSION - HIP_VERSION_MINOR * 100000 - HIP_VERSION_PATCH) / HIP_VERSION_MAJOR"
            == HIP.version_scale,
        "hipDeviceAttributeWarpSize" == HIP.warp_width,
        "hipDeviceAttributeMultiprocessorCount" == HIP.multiprocessors,
        "hipDeviceAttributeMaxSharedMemoryPerBlock" == HIP.max_shared_bytes,
        "hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent" == HIP.pinned_flags,
    ]
}

/// The folders in `IMPEL_HIP_HEADERS`, then ROCm's own.
fn include_folders() -> Vec<PathBuf> {
    let listed = env::var_os("IMPEL_HIP_HEADERS").unwrap_or_default();
    let rocm = PathBuf::from(env::var_os("ROCM_PATH").unwrap_or("/opt/rocm".into()));
    env::split_paths(&listed).chain([rocm.join("include")]).filter(|folder| folder.is_absolute()).collect()
}

/// The compiler's complaints about `claims`. A header that `release` lacks comes from the other folders.
fn refute(release: &Path, claims: impl Iterator<Item = String>) -> Option<String> {
    let mut source = String::from(PRELUDE);
    claims.for_each(|claim| writeln!(source, "static_assert({claim}, \"{claim}\");").unwrap());
    let file = tempfile::Builder::new().suffix(".cpp").tempfile().unwrap();
    fs::write(&file, source).unwrap();
    let mut compiler = Command::new(env::var_os("CXX").unwrap_or("c++".into()));
    for folder in [release.into()].into_iter().chain(include_folders()) {
        compiler.arg("-isystem").arg(folder);
    }
    let output = compiler.args(["-std=c++17", "-fsyntax-only"]).arg(file.path()).output();
    let output = output.expect("a C++ compiler is installed");
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

#[test]
fn every_signature_layout_and_constant_is_as_the_headers_say() {
    let mut releases = include_folders();
    releases.retain(|folder| folder.join("hip/hip_runtime_api.h").exists());
    let found = releases.first().ok_or("neither IMPEL_HIP_HEADERS nor ROCM_PATH leads to HIP's headers");
    let Some(first) = available_or_skip("headers", found) else { return };
    for release in &releases {
        if let Some(complaints) = refute(release, signatures().chain(numbers())) {
            panic!("{}:\n{complaints}", release.display());
        }
    }
    let narrowed = signatures().map(|claim| claim.replace("size_t", "unsigned"));
    assert!(refute(first, narrowed).is_some(), "a wrong signature passes too");
}
