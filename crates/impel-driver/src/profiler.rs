//! Named ranges for a profiler that has attached itself to the process: NVTX's, or else ROCTx's.
//!
//! NVTX 3 has no library of its own. A profiler names its library in a variable, and that fills in tables of
//! functions which the program offers it.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Acquire;
use std::{env, mem, ptr};

use crate::library::{Library, c_string};

type Initialise = unsafe extern "C" fn(extern "C" fn(u32) -> *const c_void) -> c_int;
type Push = unsafe extern "C" fn(*const c_char) -> c_int;
type Pop = unsafe extern "C" fn() -> c_int;

/// A profiler that takes ranges. Each thread has a stack of them.
#[derive(Debug)]
pub struct Profiler {
    push: Push,
    pop: Pop,
}

impl Profiler {
    /// The one that was attached when this was first called, if any.
    #[inline]
    pub fn attached() -> Option<&'static Profiler> {
        static ATTACHED: OnceLock<Option<Profiler>> = OnceLock::new();
        ATTACHED.get_or_init(|| Self::nvtx().or_else(Self::roctx)).as_ref()
    }

    /// Begins a range.
    pub fn push(&self, name: &str) {
        // SAFETY: the name ends in a NUL, and the profiler copies it.
        unsafe { (self.push)(c_string(name).as_ptr()) };
    }

    /// Ends this thread's latest range.
    pub fn pop(&self) {
        // SAFETY: it takes nothing, and ignores a pop with no range.
        unsafe { (self.pop)() };
    }

    fn nvtx() -> Option<Self> {
        let library = Library::open(Path::new(&env::var_os("NVTX_INJECTION64_PATH")?)).ok()?;
        // SAFETY: the type is that of NVTX's headers.
        unsafe { Self::injected(library.entry("InitializeInjectionNvtx2").ok()?.function) }
    }

    /// # Safety
    ///
    /// `initialise` follows NVTX's protocol.
    unsafe fn injected(initialise: Initialise) -> Option<Self> {
        // SAFETY: by that protocol, each place holds a function of its own type, or nothing.
        unsafe {
            if initialise(export_table) == 0 {
                return None;
            }
            let [push, pop] = [RANGE_PUSH_A, RANGE_POP].map(|id| FUNCTIONS[CORE - 1][id].load(Acquire));
            let push = mem::transmute::<*mut c_void, Option<Push>>(push)?;
            Some(Self { push, pop: mem::transmute::<*mut c_void, Option<Pop>>(pop)? })
        }
    }

    /// AMD's profiler preloads its library when it is asked for ranges.
    fn roctx() -> Option<Self> {
        let process = Library::of_process()?;
        // SAFETY: the types are those of ROCTx's header.
        let (push, pop) =
            unsafe { (process.entry("roctxRangePushA").ok()?, process.entry("roctxRangePop").ok()?) };
        Some(Self { push: push.function, pop: pop.function })
    }
}

const NVTX_VERSION: u32 = 3;
const CALLBACKS_TABLE: u32 = 1;
const VERSION_TABLE: u32 = 3;
/// The modules are numbered from 1. Each has this many places for functions, of which the first is unused.
const MODULE_SIZES: [usize; 6] = [16, 9, 15, 7, 16, 7];
const CORE: usize = 1;
const RANGE_PUSH_A: usize = 9;
const RANGE_POP: usize = 11;

type Slots<T> = [[AtomicPtr<T>; 17]; MODULE_SIZES.len()];

static FUNCTIONS: Slots<c_void> = [const { [const { AtomicPtr::new(ptr::null_mut()) }; _] }; _];

#[repr(C)]
struct Callbacks {
    size: usize,
    module_table: unsafe extern "C" fn(c_int, *mut *const c_void, *mut c_uint) -> c_int,
}

#[repr(C)]
struct Version {
    size: usize,
    version: u32,
    reserved: u32,
    set_profilers_version: extern "C" fn(u32),
}

extern "C" fn export_table(id: u32) -> *const c_void {
    extern "C" fn ignore(_: u32) {}
    static CALLBACKS: Callbacks = Callbacks { size: size_of::<Callbacks>(), module_table };
    static VERSION: Version = Version {
        size: size_of::<Version>(),
        version: NVTX_VERSION,
        reserved: 0,
        set_profilers_version: ignore,
    };
    match id {
        CALLBACKS_TABLE => (&raw const CALLBACKS).cast(),
        VERSION_TABLE => (&raw const VERSION).cast(),
        _ => ptr::null(),
    }
}

/// Gives the addresses of a module's places, between two nulls.
///
/// # Safety
///
/// Each pointer is null, or valid for its write.
unsafe extern "C" fn module_table(module: c_int, table: *mut *const c_void, size: *mut c_uint) -> c_int {
    static ADDRESSES: OnceLock<Slots<*mut c_void>> = OnceLock::new();
    let address = |module: usize, id| {
        let is_used = (1..MODULE_SIZES[module]).contains(&id);
        AtomicPtr::new(if is_used { FUNCTIONS[module][id].as_ptr() } else { ptr::null_mut() })
    };
    let all =
        ADDRESSES.get_or_init(|| std::array::from_fn(|module| std::array::from_fn(|id| address(module, id))));
    let index = (module as usize).wrapping_sub(1);
    let Some(addresses) = all.get(index) else { return 0 };
    // SAFETY: the caller's promise.
    unsafe {
        if !table.is_null() {
            table.write(addresses.as_ptr().cast());
        }
        if !size.is_null() {
            size.write(MODULE_SIZES[index] as c_uint);
        }
    }
    1
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;
    use crate::library::text_at;

    static LOG: Mutex<Vec<Option<String>>> = Mutex::new(Vec::new());

    unsafe extern "C" fn push(name: *const c_char) -> c_int {
        // SAFETY: it is a string or null.
        LOG.lock().unwrap().push(unsafe { text_at(name) });
        0
    }

    unsafe extern "C" fn pop() -> c_int {
        // SAFETY: null is allowed.
        unsafe { push(ptr::null()) }
    }

    unsafe extern "C" fn initialise(export: extern "C" fn(u32) -> *const c_void) -> c_int {
        let (mut table, mut size) = (ptr::null(), 0);
        // SAFETY: this does what a profiler does, with the numbers in NVTX's headers.
        unsafe {
            let module_table = (*export(1).cast::<Callbacks>()).module_table;
            assert_eq!([0, 7, 1].map(|module| module_table(module, &mut table, &mut size)), [0, 0, 1]);
            let places = std::slice::from_raw_parts(table.cast::<*mut *const ()>(), size as usize + 1);
            assert!(size == 16 && places[0].is_null() && places[16].is_null());
            (*places[9], *places[11]) = (push as *const (), pop as *const ());
        }
        1
    }

    #[test]
    fn a_profiler_that_fills_in_the_tables_is_given_the_ranges() {
        // SAFETY: it follows the protocol.
        let profiler = unsafe { Profiler::injected(initialise) }.unwrap();
        profiler.push("impel::sort");
        profiler.pop();
        assert_eq!(*LOG.lock().unwrap(), [Some("impel::sort".into()), None]);
    }
}
