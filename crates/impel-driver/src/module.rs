//! Compiled code on a GPU, and the kernels in it.

use std::ffi::c_int;
use std::sync::Arc;

use crate::api::{self, Handle};
use crate::driver::{OwnApi, call};
use crate::gpu::call_on;
use crate::library::c_string;
use crate::{Binary, Gpu, Result};

/// What a CUDA kernel may use without asking.
const DEFAULT_SHARED_BYTES: u32 = 48 * 1024;

/// A cubin or code object on a GPU. It is unloaded when it and all its functions are dropped.
#[derive(Clone, Debug)]
pub struct Module(Arc<Loaded>);

#[derive(Debug)]
struct Loaded {
    gpu: Gpu,
    handle: Handle,
    /// HIP goes on reading the image after the load returns.
    _image: Binary,
}

impl Module {
    /// Loads code that was compiled for this GPU's architecture.
    pub fn load(gpu: &Gpu, binary: &Binary) -> Result<Module> {
        let (mut handle, image) = (Handle::NULL, binary.clone());
        // SAFETY: a `Binary` is a whole ELF image from a compiler, so the sizes in its header are true.
        unsafe {
            gpu.despite_captures(|| call_on!(gpu, module_load, &mut handle, image.bytes().as_ptr().cast()))
        }?;
        Ok(Module(Arc::new(Loaded { gpu: gpu.clone(), handle, _image: image })))
    }

    /// Finds an `extern "C"` kernel, and lets it be launched with up to `max_shared_bytes` of shared memory.
    pub fn function(&self, name: &str, max_shared_bytes: u32) -> Result<Function> {
        let Loaded { gpu, handle: module, .. } = &*self.0;
        let (mut handle, name) = (Handle::NULL, c_string(name));
        // SAFETY: the module is loaded, `handle` is valid for the write, and the name ends in a NUL.
        unsafe {
            gpu.despite_captures(|| call_on!(gpu, module_function, &mut handle, *module, name.as_ptr()))
        }?;
        if let OwnApi::Cuda(cuda) = &gpu.driver().own
            && max_shared_bytes > DEFAULT_SHARED_BYTES
        {
            let bytes = c_int::try_from(max_shared_bytes).unwrap_or(c_int::MAX);
            // SAFETY: `handle` is a function of a loaded module.
            gpu.while_current(|driver| unsafe {
                call!(driver, cuda.set_function_attribute, handle, api::CUDA_MAX_DYNAMIC_SHARED_BYTES, bytes)
            })?;
        }
        Ok(Function { _module: self.clone(), handle })
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // HIP does not promise to wait for the module's running kernels.
        let _ = self.gpu.synchronize();
        // SAFETY: no function of the module is left, and none is running.
        let _ = unsafe { call_on!(self.gpu, module_unload, self.handle) };
    }
}

/// A kernel, ready for [`Stream::launch`](crate::Stream::launch). It keeps its module loaded.
#[derive(Clone, Debug)]
pub struct Function {
    _module: Module,
    pub(crate) handle: Handle,
}
