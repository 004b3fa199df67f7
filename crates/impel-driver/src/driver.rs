//! Loading and starting a vendor's driver, once for the process, and turning its statuses into errors.

use std::ffi::c_int;
use std::path::PathBuf;
use std::ptr;
use std::sync::OnceLock;

use crate::api::{self, CudaApi, DriverApi, HipApi, ONLY_COLUMN};
use crate::discovery::Machine;
use crate::library::{Library, Status, naming, text_at};
use crate::{Error, Result, Vendor};

/// Calls an entry of one of `driver`'s tables, and names it in the error.
macro_rules! call {
    ($driver:expr, $entry:expr $(, $argument:expr)*) => {
        $driver.check($entry.name, ($entry.function)($($argument),*))
    };
}
pub(crate) use call;

pub(crate) struct Driver {
    pub(crate) vendor: Vendor,
    pub(crate) api: DriverApi,
    pub(crate) own: OwnApi,
}

/// The few functions that have no twin at the other vendor.
pub(crate) enum OwnApi {
    Cuda(CudaApi),
    Hip(HipApi),
}

impl Driver {
    /// The driver with its functions resolved. It has not been started.
    pub(crate) fn get(vendor: Vendor) -> Result<&'static Driver> {
        static CUDA: OnceLock<Result<Driver>> = OnceLock::new();
        static HIP: OnceLock<Result<Driver>> = OnceLock::new();
        let load = || Self::load(vendor, Machine::real().drivers(vendor));
        vendor.pick(&CUDA, &HIP).get_or_init(load).as_ref().map_err(Error::clone)
    }

    fn load(vendor: Vendor, candidates: Vec<PathBuf>) -> Result<Driver> {
        if cfg!(not(target_pointer_width = "64")) {
            return Err(Error::NoGpu { vendor, reason: "GPUs need a 64-bit program".into() });
        }
        let mut broken = None;
        for path in candidates {
            match Library::open(&path) {
                Ok(library) => {
                    return Self::resolve(vendor, &library).map_err(|reason| unusable(vendor, reason));
                }
                Err(reason) if path.is_absolute() => broken = broken.or(Some(naming(&path, reason))),
                Err(_) => {}
            }
        }
        let reason = vendor.pick(
            "the CUDA driver was not found (install NVIDIA driver 525 or newer)",
            "the HIP runtime was not found (install ROCm 6 or 7, and set ROCM_PATH to its folder)",
        );
        Err(broken.map_or(Error::NoGpu { vendor, reason: reason.into() }, |reason| unusable(vendor, reason)))
    }

    fn resolve(vendor: Vendor, library: &Library) -> Result<Driver, String> {
        let own = match vendor {
            Vendor::Nvidia => OwnApi::Cuda(CudaApi::resolve(library, ONLY_COLUMN)?),
            Vendor::Amd => OwnApi::Hip(HipApi::resolve(library, ONLY_COLUMN)?),
        };
        Ok(Driver { vendor, api: DriverApi::resolve(library, vendor.constants().column)?, own })
    }

    /// Starts the driver, which does nothing the second time, and counts its cards: at least one.
    pub(crate) fn start(&self) -> Result<usize> {
        let vendor = self.vendor;
        let mut count = 0;
        // SAFETY: the flags must be zero, and `count` is valid for the write.
        let started = unsafe {
            call!(self, self.api.init, 0).and_then(|()| call!(self, self.api.device_count, &mut count))
        };
        match started {
            Ok(()) if count > 0 => {}
            Ok(()) | Err(Error::Call { code: api::NO_DEVICE | api::CUDA_STUB_LIBRARY, .. }) => {
                let reason = vendor.pick(
                    "the CUDA driver sees no card (check nvidia-smi and CUDA_VISIBLE_DEVICES)",
                    "the HIP runtime sees no card (check rocminfo, HIP_VISIBLE_DEVICES and access to /dev/kfd)",
                );
                return Err(Error::NoGpu { vendor, reason: reason.into() });
            }
            Err(error) => return Err(unusable(vendor, error.to_string())),
        }
        let (version, oldest) = (self.major_version()?, vendor.constants().oldest_version);
        if version < oldest {
            return Err(unusable(
                vendor,
                format!("it is version {version}, and {oldest} is the oldest served"),
            ));
        }
        Ok(count as usize)
    }

    /// CUDA answers this without being started.
    pub(crate) fn major_version(&self) -> Result<c_int> {
        let mut version = 0;
        // SAFETY: `version` is valid for the write.
        unsafe { call!(self, self.api.version, &mut version) }?;
        Ok(version / self.vendor.constants().version_scale)
    }

    #[inline]
    pub(crate) fn check(&self, call: &'static str, status: Status) -> Result<()> {
        if status == api::SUCCESS { Ok(()) } else { Err(self.error(call, status)) }
    }

    /// Reads the status of a query, where "not ready" is an answer and must cost no allocation.
    pub(crate) fn is_ready(&self, call: &'static str, status: Status) -> Result<bool> {
        if status == api::NOT_READY { Ok(false) } else { self.check(call, status).map(|()| true) }
    }

    #[cold]
    fn error(&self, call: &'static str, code: Status) -> Error {
        if code == api::OUT_OF_MEMORY {
            return Error::OutOfMemory { call, bytes: None };
        }
        let [name, text] = [self.api.error_name, self.api.error_text].map(|entry| {
            let mut text = ptr::null();
            // SAFETY: the driver leaves `text` null or points it at a static string.
            unsafe {
                (entry.function)(code, &mut text);
                text_at(text)
            }
        });
        let name = name.unwrap_or_else(|| format!("error {code}"));
        let text = text.map(|text| format!(" ({text})")).unwrap_or_default();
        Error::Call { call, code, cause: format!("{name}{text}{}", advice(code)) }
    }
}

/// Makes a call once more if it fails. It is for calls that are harmless to repeat, and without which something
/// would leak or be left changed.
#[inline]
pub(crate) fn insist(mut call: impl FnMut() -> Result<()>) -> Result<()> {
    call().or_else(|_| call())
}

fn advice(code: Status) -> &'static str {
    match code {
        api::ILLEGAL_ADDRESS
        | api::CUDA_ILLEGAL_INSTRUCTION
        | api::CUDA_MISALIGNED_ADDRESS
        | api::LAUNCH_FAILED => {
            ". An earlier kernel crashed, and the GPU is lost to this process until it restarts; \
             check the addresses and lengths given to unsafe calls"
        }
        api::NO_BINARY_FOR_GPU => ". Compile for the architecture in this GPU's properties",
        _ => "",
    }
}

fn unusable(vendor: Vendor, reason: String) -> Error {
    let remedy = vendor.pick(
        "Install NVIDIA driver 525 or newer, and reboot if it was just updated",
        "Install ROCm 6 or 7, and set ROCM_PATH to its folder",
    );
    Error::UnusableDriver { vendor, reason, remedy }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Compiler, available_or_skip};

    /// hipRTC ships with the runtime, which loads with no card.
    fn hip() -> Option<&'static Driver> {
        available_or_skip("hiprtc", Compiler::load(Vendor::Amd))?;
        Some(Driver::get(Vendor::Amd).expect("every function resolves"))
    }

    #[test]
    fn every_function_resolves_in_the_hip_runtime() {
        let Some(hip) = hip() else { return };
        assert!(matches!(hip.major_version(), Ok(6 | 7)), "{:?}", hip.major_version());
    }

    #[test]
    fn a_missing_runtime_is_told_from_a_broken_one() {
        let missing = Driver::load(Vendor::Amd, Vec::new()).err().unwrap();
        assert!(missing.is_absent() && missing.to_string().contains("install ROCm"), "{missing}");

        let file = tempfile::NamedTempFile::new().unwrap();
        let broken = Driver::load(Vendor::Amd, vec![file.path().into()]).err().unwrap();
        let says = |text| broken.to_string().contains(text);
        assert!(!broken.is_absent() && says(file.path().to_str().unwrap()) && says("ROCM_PATH"), "{broken}");
    }

    #[test]
    fn a_runtime_with_no_card_says_what_to_check() {
        let Some(Err(error)) = hip().map(Driver::start) else { return };
        assert!(error.is_absent() && error.to_string().contains("sees no card (check rocminfo"), "{error}");
    }

    #[test]
    fn statuses_become_errors_that_name_the_call_and_the_cause() {
        let Some(hip) = hip() else { return };
        assert_eq!(hip.check("hipMalloc", 2), Err(Error::OutOfMemory { call: "hipMalloc", bytes: None }));
        assert_eq!([0, 600].map(|status| hip.is_ready("hipStreamQuery", status)), [Ok(true), Ok(false)]);
        let crash = hip.is_ready("hipStreamQuery", 700).unwrap_err().to_string();
        assert!(crash.starts_with("hipStreamQuery failed with hipErrorIllegalAddress"), "{crash}");
        assert!(crash.contains("An earlier kernel crashed"), "{crash}");
        assert!(matches!(hip.check("hipFree", 123_456), Err(Error::Call { code: 123_456, .. })));
    }
}
