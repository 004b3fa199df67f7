//! One compilation.

use std::ffi::{c_char, c_int};
use std::ptr;

use crate::api::{CompilerApi, Handle, SUCCESS};
use crate::library::{Entry, Status, c_string, text_in};

/// Gives the ELF image, or what the compiler had to say.
pub(super) fn compile(
    api: &CompilerApi,
    name: &str,
    source: &str,
    options: &[String],
) -> Result<Vec<u8>, String> {
    let program = Program::new(api, name, source)?;
    let options: Vec<_> = options.iter().map(|option| c_string(option)).collect();
    let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
    // SAFETY: the program is alive, and there are as many strings as we say.
    let status =
        unsafe { (api.compile.function)(program.handle, pointers.len() as c_int, pointers.as_ptr()) };
    if let Err(failure) = check(api.compile.name, status) {
        let log = text_in(&program.output(api.log_size, api.log).unwrap_or_default());
        return Err(if log.trim().is_empty() { failure } else { log.trim_end().into() });
    }
    program.output(api.binary_size, api.binary)
}

struct Program<'a> {
    api: &'a CompilerApi,
    handle: Handle,
}

type Output<T> = Entry<unsafe extern "C" fn(Handle, *mut T) -> Status>;

impl<'a> Program<'a> {
    fn new(api: &'a CompilerApi, name: &str, source: &str) -> Result<Self, String> {
        let (mut handle, name, source) = (Handle::NULL, c_string(&file_name(name)), c_string(source));
        // SAFETY: both strings end in a NUL and are copied, and with no headers their lists may be null.
        let status = unsafe {
            (api.create.function)(&mut handle, source.as_ptr(), name.as_ptr(), 0, ptr::null(), ptr::null())
        };
        check(api.create.name, status).map(|()| Program { api, handle })
    }

    fn output(&self, measure: Output<usize>, fetch: Output<c_char>) -> Result<Vec<u8>, String> {
        let mut size = 0;
        // SAFETY: the program is alive, and `size` is valid for the write.
        check(measure.name, unsafe { (measure.function)(self.handle, &mut size) })?;
        let mut bytes = vec![0u8; size];
        // SAFETY: `fetch` writes as many bytes as `measure` gave.
        check(fetch.name, unsafe { (fetch.function)(self.handle, bytes.as_mut_ptr().cast()) })?;
        Ok(bytes)
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: we own the program.
        unsafe { (self.api.destroy.function)(&mut self.handle) };
    }
}

/// hipRTC writes the source to a file of this name, so it must be a short and plain one.
fn file_name(name: &str) -> String {
    let plain = name.chars().take(100).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
    plain.chain(".cu".chars()).collect()
}

pub(super) fn check(call: &str, status: Status) -> Result<(), String> {
    if status == SUCCESS { Ok(()) } else { Err(format!("{call} failed with error {status}")) }
}
