//! Choosing a device.

use std::env;
use std::str::FromStr;
use std::sync::LazyLock;

use impel_driver::Vendor;

use super::handle::Handle;
use super::{Device, hardware};
use crate::{Error, Result};

impl Device {
    /// The first NVIDIA GPU, else the first AMD GPU, else every CPU core; or what `IMPEL_DEVICE` names.
    ///
    /// The choice is made once. If it passes over a GPU that is present but unusable, it says why and how to
    /// mend it on standard error. It fails only if `IMPEL_DEVICE`, `IMPEL_TUNING` or `IMPEL_BUNDLE` cannot be followed.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.range(1..5).sum()?, 10);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn best() -> Result<Self> {
        static BEST: LazyLock<Result<Device>> =
            LazyLock::new(|| match env::var_os("IMPEL_DEVICE").filter(|setting| !setting.is_empty()) {
                Some(setting) => setting.to_string_lossy().parse().map_err(|error| match error {
                    Error::NoDevice(why) => {
                        Error::NoDevice(format!("IMPEL_DEVICE cannot be followed: {why}"))
                    }
                    other => other,
                }),
                None => hardware::check_settings().map(|_| fastest()),
            });
        BEST.clone()
    }

    /// The first NVIDIA GPU, else the first AMD GPU.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::gpu().unwrap_or_else(|_| Device::cpu());
    /// assert_eq!(dev.range(1..5).sum()?, 10);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn gpu() -> Result<Self> {
        hardware::check_settings()?;
        let (gpu, mut passed_over) = first_gpu();
        gpu.ok_or_else(|| {
            if passed_over.iter().any(|error| !error.is_absent()) {
                passed_over.retain(|error| !error.is_absent());
            }
            Error::NoDevice(passed_over.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))
        })
    }

    /// An NVIDIA GPU, by its number. Every call gives the same device, with the same stream.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// match Device::cuda(0) {
    ///     Ok(dev) => assert!(dev.name().starts_with("cuda:0")),
    ///     Err(error) => assert!(matches!(error, impel::Error::NoDevice(_))),
    /// }
    /// ```
    pub fn cuda(ordinal: usize) -> Result<Self> {
        hardware::open(Vendor::Nvidia, ordinal).map_err(hardware::Unusable::into_error)
    }

    /// An AMD GPU, by its number. Every call gives the same device, with the same stream.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// match Device::hip(0) {
    ///     Ok(dev) => assert!(dev.name().starts_with("hip:0")),
    ///     Err(error) => assert!(matches!(error, impel::Error::NoDevice(_))),
    /// }
    /// ```
    pub fn hip(ordinal: usize) -> Result<Self> {
        hardware::open(Vendor::Amd, ordinal).map_err(hardware::Unusable::into_error)
    }

    /// Every NVIDIA GPU and then every AMD GPU. Each is opened when the iterator comes to it, and one that is present
    /// but unusable is an error that says how to mend it.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// for gpu in Device::gpus() {
    ///     assert_eq!(gpu?.range(1..5).sum()?, 10);
    /// }
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("device_count", "cudaGetDeviceCount"))]
    pub fn gpus() -> impl Iterator<Item = Result<Self>> {
        let gpus = Vendor::ALL.into_iter().flat_map(|vendor| {
            // A driver that cannot count its cards gives its reason when the first is opened.
            let count = impel_driver::Gpu::count(vendor).unwrap_or(1);
            (0..count).map(move |ordinal| hardware::open(vendor, ordinal))
        });
        gpus.map(|gpu| gpu.map_err(hardware::Unusable::into_error))
    }

    /// Every CPU core, through the current rayon pool.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::cpu().range(1..5).sum()?, 10);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("omp", "tbb", "host"))]
    pub fn cpu() -> Self {
        Self::static_cpu().clone()
    }

    #[inline]
    pub(crate) fn static_cpu() -> &'static Self {
        static CPU: LazyLock<Device> = LazyLock::new(|| Handle::of_host(true));
        &CPU
    }

    /// The calling thread alone. It shares its memory with [`cpu`](Self::cpu), so their vectors mix.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::cpu().upload(&[7, 8])?;
    /// assert_eq!(v.on(&Device::seq())?.iter().sum()?, 15);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "cpp")]
    pub fn seq() -> Self {
        static SEQ: LazyLock<Device> = LazyLock::new(|| Handle::of_host(false));
        SEQ.clone()
    }
}

/// The first usable GPU, and why each vendor before it was passed over.
fn first_gpu() -> (Option<Device>, Vec<hardware::Unusable>) {
    let mut passed_over = Vec::new();
    let gpu = Vendor::ALL
        .into_iter()
        .find_map(|vendor| hardware::open(vendor, 0).map_err(|error| passed_over.push(error)).ok());
    (gpu, passed_over)
}

fn fastest() -> Device {
    let (gpu, passed_over) = first_gpu();
    let device = gpu.unwrap_or_else(Device::cpu);
    for error in passed_over.iter().filter(|error| !error.is_absent()) {
        eprintln!("impel: running on {device}, because a GPU is unusable: {error}");
    }
    device
}

/// Opens a device by name: `gpu`, `cuda`, `cuda:1`, `hip`, `hip:1`, `cpu`, `seq`, `sim` or `sim:gfx942`.
///
/// ```
/// assert_eq!("seq".parse::<impel::Device>()?.name(), "seq");
/// # Ok::<(), impel::Error>(())
/// ```
impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let (kind, detail) = name.split_once(':').map_or((name, None), |(kind, detail)| (kind, Some(detail)));
        match (kind, detail, detail.map_or(Ok(0), str::parse)) {
            ("gpu", None, _) => Self::gpu(),
            ("cuda", _, Ok(ordinal)) => Self::cuda(ordinal),
            ("hip", _, Ok(ordinal)) => Self::hip(ordinal),
            ("cpu", None, _) => Ok(Self::cpu()),
            ("seq", None, _) => Ok(Self::seq()),
            ("sim", None, _) => Ok(Self::simulator()),
            ("sim", Some(architecture), _) => Self::simulator_of(architecture, 0),
            _ => Err(Error::NoDevice(format!(
                "`{name}` is none of gpu, cuda, cuda:N, hip, hip:N, cpu, seq, sim and sim:ARCHITECTURE"
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_opens_its_device() {
        for (name, opened) in
            [("cpu", "cpu"), ("seq", "seq"), ("sim", "sim:sm_90"), ("sim:gfx942", "sim:gfx942")]
        {
            assert!(name.parse::<Device>().unwrap().name().starts_with(opened), "{name}");
        }
    }

    #[test]
    fn a_bad_name_is_an_error_that_quotes_it() {
        for name in ["gpu0", "cuda:", "cuda:-1", "cpu:2", "sim:16"] {
            let quoted = format!("`{}`", name.trim_start_matches("sim:"));
            assert!(name.parse::<Device>().unwrap_err().to_string().contains(&quoted), "{name}");
        }
    }
}
