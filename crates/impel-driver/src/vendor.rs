use std::fmt;

/// Who makes a GPU, and so which driver and compiler serve it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vendor {
    /// The CUDA driver and NVRTC.
    Nvidia,
    /// The HIP runtime and hipRTC.
    Amd,
}

impl Vendor {
    /// Every vendor, in order of preference.
    pub const ALL: [Vendor; 2] = [Vendor::Nvidia, Vendor::Amd];

    /// Reads this vendor's column of a two-column table.
    pub(crate) fn pick<T>(self, nvidia: T, amd: T) -> T {
        match self {
            Vendor::Nvidia => nvidia,
            Vendor::Amd => amd,
        }
    }

    pub(crate) fn driver_name(self) -> &'static str {
        self.pick("the CUDA driver", "the HIP runtime")
    }

    pub(crate) fn compiler_name(self) -> &'static str {
        self.pick("NVRTC", "hipRTC")
    }
}

impl fmt::Display for Vendor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.pick("NVIDIA", "AMD"))
    }
}
