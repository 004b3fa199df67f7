//! The C interfaces of both vendors: functions, constants and layouts, as their headers have them.

#[cfg(test)]
mod header_check;

use std::ffi::{c_char, c_int, c_uint, c_ulonglong, c_void};
use std::ptr;

use crate::Vendor;
use crate::library::{Status, function_table};

/// An opaque context, stream, event, module, function or program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Handle(pub(crate) *mut c_void);

// SAFETY: handles are never dereferenced here, and both vendors accept them from any thread.
unsafe impl Send for Handle {}
// SAFETY: both drivers lock internally.
unsafe impl Sync for Handle {}

impl Handle {
    pub(crate) const NULL: Handle = Handle(ptr::null_mut());
}

/// An integer in CUDA and a pointer in HIP, which 64-bit targets pass alike.
type Address = u64;

type Callback = unsafe extern "C" fn(*mut c_void);

function_table! {
    /// What the CUDA driver and the HIP runtime have in common.
    DriverApi {
        init: "cuInit" | "hipInit" (c_uint);
        version: "cuDriverGetVersion" | "hipRuntimeGetVersion" (*mut c_int);
        error_name: "cuGetErrorName" | "hipDrvGetErrorName" (Status, *mut *const c_char);
        error_text: "cuGetErrorString" | "hipDrvGetErrorString" (Status, *mut *const c_char);

        device_count: "cuDeviceGetCount" | "hipGetDeviceCount" (*mut c_int);
        device: "cuDeviceGet" | "hipDeviceGet" (*mut c_int, c_int);
        device_name: "cuDeviceGetName" | "hipDeviceGetName" (*mut c_char, c_int, c_int);
        device_memory: "cuDeviceTotalMem_v2" | "hipDeviceTotalMem" (*mut usize, c_int);
        device_attribute: "cuDeviceGetAttribute" | "hipDeviceGetAttribute" (*mut c_int, c_int, c_int);
        synchronize: "cuCtxSynchronize" | "hipDeviceSynchronize" ();

        memory_info: "cuMemGetInfo_v2" | "hipMemGetInfo" (*mut usize, *mut usize);
        allocate: "cuMemAlloc_v2" | "hipMalloc" (*mut Address, usize);
        allocate_managed: "cuMemAllocManaged" | "hipMallocManaged" (*mut Address, usize, c_uint);
        free: "cuMemFree_v2" | "hipFree" (Address);
        allocate_pinned: "cuMemHostAlloc" | "hipHostMalloc" (*mut *mut c_void, usize, c_uint);
        free_pinned: "cuMemFreeHost" | "hipHostFree" (*mut c_void);
        pinned_address: "cuMemHostGetDevicePointer_v2" | "hipHostGetDevicePointer"
            (*mut Address, *mut c_void, c_uint);

        upload: "cuMemcpyHtoDAsync_v2" | "hipMemcpyHtoDAsync" (Address, *const c_void, usize, Handle);
        download: "cuMemcpyDtoHAsync_v2" | "hipMemcpyDtoHAsync" (*mut c_void, Address, usize, Handle);
        copy: "cuMemcpyDtoDAsync_v2" | "hipMemcpyDtoDAsync" (Address, Address, usize, Handle);
        fill: "cuMemsetD8Async" | "hipMemsetD8Async" (Address, u8, usize, Handle);

        stream_create: "cuStreamCreate" | "hipStreamCreateWithFlags" (*mut Handle, c_uint);
        stream_destroy: "cuStreamDestroy_v2" | "hipStreamDestroy" (Handle);
        stream_synchronize: "cuStreamSynchronize" | "hipStreamSynchronize" (Handle);
        stream_wait: "cuStreamWaitEvent" | "hipStreamWaitEvent" (Handle, Handle, c_uint);

        event_create: "cuEventCreate" | "hipEventCreateWithFlags" (*mut Handle, c_uint);
        event_destroy: "cuEventDestroy_v2" | "hipEventDestroy" (Handle);
        event_record: "cuEventRecord" | "hipEventRecord" (Handle, Handle);
        event_query: "cuEventQuery" | "hipEventQuery" (Handle);
        event_synchronize: "cuEventSynchronize" | "hipEventSynchronize" (Handle);
        event_elapsed: "cuEventElapsedTime" | "hipEventElapsedTime" (*mut f32, Handle, Handle);

        capture_begin: "cuStreamBeginCapture_v2" | "hipStreamBeginCapture" (Handle, c_int);
        capture_end: "cuStreamEndCapture" | "hipStreamEndCapture" (Handle, *mut Handle);
        capture_info: "cuStreamGetCaptureInfo_v2" | "hipStreamGetCaptureInfo_v2"
            (Handle, *mut c_int, *mut c_ulonglong, *mut Handle, *mut *const Handle, *mut usize);
        exchange_capture_mode: "cuThreadExchangeStreamCaptureMode" | "hipThreadExchangeStreamCaptureMode"
            (*mut c_int);
        graph_destroy: "cuGraphDestroy" | "hipGraphDestroy" (Handle);
        graph_instantiate: "cuGraphInstantiateWithFlags" | "hipGraphInstantiateWithFlags"
            (*mut Handle, Handle, c_ulonglong);
        graph_retain: "cuGraphRetainUserObject" | "hipGraphRetainUserObject" (Handle, Handle, c_uint, c_uint);
        executable_launch: "cuGraphLaunch" | "hipGraphLaunch" (Handle, Handle);
        executable_destroy: "cuGraphExecDestroy" | "hipGraphExecDestroy" (Handle);
        object_create: "cuUserObjectCreate" | "hipUserObjectCreate"
            (*mut Handle, *mut c_void, Callback, c_uint, c_uint);
        object_release: "cuUserObjectRelease" | "hipUserObjectRelease" (Handle, c_uint);

        module_load: "cuModuleLoadData" | "hipModuleLoadData" (*mut Handle, *const c_void);
        module_unload: "cuModuleUnload" | "hipModuleUnload" (Handle);
        module_function: "cuModuleGetFunction" | "hipModuleGetFunction" (*mut Handle, Handle, *const c_char);
        launch: "cuLaunchKernel" | "hipModuleLaunchKernel"
            (Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
             *mut *mut c_void, *mut *mut c_void);
    }
}

function_table! {
    /// A CUDA thread has a current context, and a kernel must ask for large shared memory.
    CudaApi {
        retain_primary_context: "cuDevicePrimaryCtxRetain" (*mut Handle, c_int);
        current_context: "cuCtxGetCurrent" (*mut Handle);
        set_context: "cuCtxSetCurrent" (Handle);
        enable_peer: "cuCtxEnablePeerAccess" (Handle, c_uint);
        copy_peer: "cuMemcpyPeerAsync" (Address, Handle, Address, Handle, usize, Handle);
        set_function_attribute: "cuFuncSetAttribute" (Handle, c_int, c_int);
    }
}

function_table! {
    /// A HIP thread has a current device, and only the properties name its architecture.
    HipApi {
        current_device: "hipGetDevice" (*mut c_int);
        set_device: "hipSetDevice" (c_int);
        enable_peer: "hipDeviceEnablePeerAccess" (c_int, c_uint);
        copy_peer: "hipMemcpyPeerAsync" (Address, c_int, Address, c_int, usize, Handle);
        properties: "hipGetDevicePropertiesR0600" (*mut HipProperties, c_int);
    }
}

function_table! {
    /// What NVRTC and hipRTC have in common.
    CompilerApi {
        version: "nvrtcVersion" | "hiprtcVersion" (*mut c_int, *mut c_int);
        create: "nvrtcCreateProgram" | "hiprtcCreateProgram"
            (*mut Handle, *const c_char, *const c_char, c_int, *const *const c_char, *const *const c_char);
        destroy: "nvrtcDestroyProgram" | "hiprtcDestroyProgram" (*mut Handle);
        compile: "nvrtcCompileProgram" | "hiprtcCompileProgram" (Handle, c_int, *const *const c_char);
        log_size: "nvrtcGetProgramLogSize" | "hiprtcGetProgramLogSize" (Handle, *mut usize);
        log: "nvrtcGetProgramLog" | "hiprtcGetProgramLog" (Handle, *mut c_char);
        binary_size: "nvrtcGetCUBINSize" | "hiprtcGetCodeSize" (Handle, *mut usize);
        binary: "nvrtcGetCUBIN" | "hiprtcGetCode" (Handle, *mut c_char);
    }
}

function_table! {
    /// NVRTC lists its own architectures.
    NvrtcApi {
        architecture_count: "nvrtcGetNumSupportedArchs" (*mut c_int);
        architectures: "nvrtcGetSupportedArchs" (*mut c_int);
    }
}

function_table! {
    /// hipRTC's architectures are those of comgr, the library it compiles with.
    ComgrApi {
        isa_count: "amd_comgr_get_isa_count" (*mut usize);
        isa_name: "amd_comgr_get_isa_name" (usize, *mut *const c_char);
    }
}

/// The column of a table that has only one.
pub(crate) const ONLY_COLUMN: usize = 0;

/// `hipDeviceProp_tR0600`, of which only `gcnArchName` is read. The suffix freezes its layout.
#[repr(C, align(8))]
pub(crate) struct HipProperties {
    before: [u8; 1160],
    pub(crate) architecture: [u8; 256],
    after: [u8; 56],
}

impl HipProperties {
    pub(crate) const EMPTY: Self = Self { before: [0; _], architecture: [0; _], after: [0; _] };
}

// The same number for both vendors.
pub(crate) const SUCCESS: Status = 0;
/// The status of a call that found no memory.
pub const OUT_OF_MEMORY: Status = 2;
pub(crate) const NO_DEVICE: Status = 100;
pub(crate) const NO_BINARY_FOR_GPU: Status = 209;
pub(crate) const NOT_READY: Status = 600;
pub(crate) const ILLEGAL_ADDRESS: Status = 700;
pub(crate) const LAUNCH_FAILED: Status = 719;
pub(crate) const STREAM_NON_BLOCKING: c_uint = 1;
pub(crate) const STREAM_LEGACY: usize = 1;
pub(crate) const STREAM_PER_THREAD: usize = 2;
pub(crate) const EVENT_BLOCKING: c_uint = 1;
pub(crate) const EVENT_WITHOUT_TIMING: c_uint = 2;
pub(crate) const CAPTURE_NONE: c_int = 0;
pub(crate) const OBJECT_WITHOUT_SYNC: c_uint = 1;
pub(crate) const MANAGED_FOR_ALL_STREAMS: c_uint = 1;

// CUDA alone.
pub(crate) const CUDA_STUB_LIBRARY: Status = 34;
pub(crate) const CUDA_ILLEGAL_INSTRUCTION: Status = 715;
pub(crate) const CUDA_MISALIGNED_ADDRESS: Status = 716;
pub(crate) const CUDA_CAPABILITY_MAJOR: c_int = 75;
pub(crate) const CUDA_CAPABILITY_MINOR: c_int = 76;
pub(crate) const CUDA_CONCURRENT_MANAGED_ACCESS: c_int = 89;
pub(crate) const CUDA_MAX_DYNAMIC_SHARED_BYTES: c_int = 8;

/// The numbers that differ between vendors.
pub(crate) struct Constants {
    pub(crate) column: usize,
    /// What the driver's version is divided by to give its major part.
    pub(crate) version_scale: c_int,
    pub(crate) oldest_version: c_int,
    pub(crate) warp_width: c_int,
    pub(crate) multiprocessors: c_int,
    pub(crate) max_shared_bytes: c_int,
    /// Portable and mapped; in HIP also coherent, so that the host sees writes while a kernel runs.
    pub(crate) pinned_flags: c_uint,
    pub(crate) max_threads_per_launch: u64,
}

const CUDA: Constants = Constants {
    column: 0,
    version_scale: 1000,
    oldest_version: 12,
    warp_width: 10,
    multiprocessors: 16,
    max_shared_bytes: 97,
    pinned_flags: 0x1 | 0x2,
    max_threads_per_launch: u64::MAX,
};

const HIP: Constants = Constants {
    column: 1,
    version_scale: 10_000_000,
    oldest_version: 6,
    warp_width: 87,
    multiprocessors: 63,
    max_shared_bytes: 74,
    pinned_flags: 0x1 | 0x2 | 0x4000_0000,
    max_threads_per_launch: u32::MAX as u64,
};

impl Vendor {
    pub(crate) fn constants(self) -> &'static Constants {
        self.pick(&CUDA, &HIP)
    }
}
