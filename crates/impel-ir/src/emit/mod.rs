//! Writes a kernel as C++ that needs no headers.

use crate::Kernel;

/// A vendor's flavour of C++.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// For NVRTC.
    Cuda,
    /// For hipRTC.
    Hip,
}

/// The source of `kernel`.
pub fn emit(kernel: &Kernel, dialect: Dialect) -> String {
    unimplemented!("{} in {dialect:?}", kernel.name)
}
