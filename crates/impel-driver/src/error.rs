use crate::Vendor;

/// The result of anything that reaches a driver or a compiler.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a driver or a compiler could not do what was asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The machine has no driver or no card of this vendor. Every other error means that there is one.
    #[error("no {vendor} GPU: {reason}")]
    NoGpu {
        /// Whose GPU was looked for.
        vendor: Vendor,
        /// Whether the driver or the card is missing.
        reason: String,
    },

    /// There are cards, but fewer than the ordinal needs.
    #[error("there is no {vendor} GPU {ordinal}: {count} found, numbered from 0")]
    NoSuchOrdinal {
        /// Whose GPU was looked for.
        vendor: Vendor,
        /// The number asked for.
        ordinal: usize,
        /// How many there are.
        count: usize,
    },

    /// A driver is installed, but is too old or does not start.
    #[error("{} cannot be used: {reason}. {remedy}", vendor.driver_name())]
    UnusableDriver {
        /// Whose driver it is.
        vendor: Vendor,
        /// What is wrong with it.
        reason: String,
        /// How to mend it.
        remedy: &'static str,
    },

    /// No run-time compiler was found, or none that suits the driver.
    #[error("no usable {}: {reason}. {remedy}", vendor.compiler_name())]
    NoCompiler {
        /// Whose compiler was looked for.
        vendor: Vendor,
        /// What was found, and why it was passed over.
        reason: String,
        /// How to get one.
        remedy: String,
    },

    /// The compiler has no code generator for this chip.
    #[error(
        "{compiler} does not know the architecture `{architecture}`, only {}. \
         Install a release of it that supports this GPU",
        known.join(", ")
    )]
    UnknownArchitecture {
        /// The compiler's name and version.
        compiler: String,
        /// The architecture asked for.
        architecture: String,
        /// Those it does know.
        known: Vec<String>,
    },

    /// The compiler refused a kernel.
    #[error("{compiler} could not compile `{name}`:\n{log}")]
    Compile {
        /// The compiler's name and version.
        compiler: String,
        /// The name given to the source.
        name: String,
        /// What the compiler said.
        log: String,
    },

    /// A bundle is damaged or stale, or lacks what no compiler is there to make.
    #[error("{0}")]
    Bundle(String),

    /// Device memory or pinned host memory ran out. The GPU stays usable.
    #[error(
        "{call} ran out of memory{}. Free some, or work in smaller pieces",
        bytes.map(|bytes| format!(" when asked for {bytes} bytes")).unwrap_or_default()
    )]
    OutOfMemory {
        /// The driver function.
        call: &'static str,
        /// The size asked for, where the call was an allocation.
        bytes: Option<usize>,
    },

    /// Any other failure of a driver function.
    #[error("{call} failed with {cause}")]
    Call {
        /// The driver function.
        call: &'static str,
        /// The vendor's error number.
        code: i32,
        /// The vendor's name and description of it, and advice where there is any.
        cause: String,
    },
}

impl Error {
    /// Whether there is simply no GPU, as opposed to one that is present but unusable.
    pub fn is_absent(&self) -> bool {
        matches!(self, Error::NoGpu { .. })
    }
}
