//! GPU drivers and run-time compilers for impel, loaded when first used.
//!
//! Nothing here links against a GPU toolkit. The CUDA driver (12 or 13) and the HIP runtime (ROCm 6 or 7)
//! sit behind one set of handles, and NVRTC and hipRTC behind one [`Compiler`]. Every handle is `Send` and
//! `Sync`, and every call leaves the thread's current device as it found it.
//!
//! Kernels are one-dimensional, use only dynamic shared memory, and take exactly one parameter, by value.
//!
//! ```no_run
//! use impel_driver::{Cache, Compiler, Gpu, Module, PinnedMemory, Stream, Vendor};
//!
//! let gpu = Gpu::open(Vendor::Nvidia, 0)?;
//! let compiler = Compiler::for_gpu(&gpu)?;
//! let source = r#"extern "C" __global__ void answer(char* out) { *out = 42; }"#;
//! let (binary, _) = Cache::from_env().compile(&compiler, "answer", source, &gpu.properties().architecture)?;
//! let answer = Module::load(&gpu, &binary)?.function("answer", 0)?;
//!
//! let (stream, out) = (Stream::new(&gpu)?, PinnedMemory::new(&gpu, 1)?);
//! // SAFETY: the kernel takes one address and writes one byte there, which is read after the wait.
//! unsafe {
//!     stream.launch(&answer, 1, 1, 0, &out.device_address().to_ne_bytes())?;
//!     stream.synchronize()?;
//!     assert_eq!(*out.as_ptr(), 42);
//! }
//! # Ok::<(), impel_driver::Error>(())
//! ```
//!
//! # Settings
//!
//! | variable | meaning |
//! |---|---|
//! | `IMPEL_NVRTC` | The NVRTC library, or a folder that holds it. Nothing else is then tried. |
//! | `ROCM_PATH` | Where ROCm is installed. It is tried before the usual places. |
//! | `IMPEL_CACHE` | The folder for compiled kernels, or `off`. |
//! | `IMPEL_BUNDLE` | Files of kernels that a [`Supply`] draws on, listed as in `PATH`. |

mod api;
mod cache;
mod compiler;
mod discovery;
mod driver;
mod error;
mod event;
mod gpu;
mod graph;
mod host;
mod interception;
mod library;
mod memory;
mod module;
mod peer;
mod profiler;
mod stream;
mod testing;
mod vendor;

#[doc(hidden)]
pub use api::OUT_OF_MEMORY;
pub use cache::{Bundle, Cache, Origin, Supply};
pub use compiler::{Binary, Compiler};
pub use error::{Error, Result};
pub use event::Event;
pub use gpu::{Gpu, Properties};
pub use graph::{Capture, CaptureMode, Graph};
pub use host::host_memory;
#[doc(hidden)]
pub use interception::{Interceptor, intercept_calls, refusal};
pub use memory::PinnedMemory;
pub use module::{Function, Module};
pub use profiler::Profiler;
pub use stream::{MAX_ARGUMENT_BYTES, Stream};
#[doc(hidden)]
pub use testing::available_or_skip;
pub use vendor::Vendor;
