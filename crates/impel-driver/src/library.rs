//! Shared libraries, and tables of the functions in them.

use std::error::Error;
use std::ffi::{CStr, CString, c_char, c_int};
use std::mem::{self, ManuallyDrop};
use std::path::Path;

/// What every vendor function returns. Zero is success.
pub(crate) type Status = c_int;

type AnyFunction = unsafe extern "C" fn();

/// A library that is never unloaded: drivers leave threads and exit handlers behind.
pub(crate) struct Library(ManuallyDrop<libloading::Library>);

impl Library {
    pub(crate) fn open(path: &Path) -> Result<Self, String> {
        // SAFETY: loading runs the library's initialisers. It is a vendor's library from a standard place
        // or one the user named, and is trusted as a linked one would be.
        let library = unsafe { libloading::Library::new(path) };
        library.map(|library| Self(ManuallyDrop::new(library))).map_err(explain)
    }

    /// The program and the libraries that it started with, where the system can search them as one.
    pub(crate) fn of_process() -> Option<Self> {
        #[cfg(unix)]
        return Some(Self(ManuallyDrop::new(libloading::os::unix::Library::this().into())));
        #[cfg(not(unix))]
        None
    }

    /// # Safety
    ///
    /// `F` must be the function pointer type of `name`.
    pub(crate) unsafe fn entry<F: Copy>(&self, name: &'static str) -> Result<Entry<F>, String> {
        const { assert!(size_of::<F>() == size_of::<AnyFunction>()) };
        // SAFETY: the caller vouches for the type.
        Ok(Entry { name, function: unsafe { mem::transmute_copy(&self.function(name)?) } })
    }

    fn function(&self, name: &str) -> Result<AnyFunction, String> {
        // SAFETY: it is not called as this type, and the pointer stays valid as the library stays loaded.
        unsafe { self.0.get::<AnyFunction>(name) }.map(|symbol| *symbol).map_err(explain)
    }
}

/// The system's own words are in the error's source.
fn explain(error: libloading::Error) -> String {
    error.source().unwrap_or(&error).to_string()
}

/// Puts a library's path before what is wrong with it, unless the system has done so.
pub(crate) fn naming(path: &Path, problem: String) -> String {
    let path = path.display().to_string();
    if problem.contains(&path) { problem } else { format!("{path}: {problem}") }
}

/// A function, with the name that errors call it by.
#[derive(Clone, Copy)]
pub(crate) struct Entry<F> {
    pub(crate) name: &'static str,
    pub(crate) function: F,
}

/// Declares a struct of functions that return a [`Status`], each with one or more columns of names.
macro_rules! function_table {
    ($(#[$doc:meta])* $table:ident { $($field:ident: $($name:literal)|+ ($($parameter:ty),*);)* }) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub(crate) struct $table {
            $(pub(crate) $field:
                $crate::library::Entry<unsafe extern "C" fn($($parameter),*) -> $crate::library::Status>,)*
        }

        impl $table {
            /// Each function's names, and its parameters' types as they are written.
            #[cfg(test)]
            #[allow(dead_code, reason = "only the tables with a HIP column are checked")]
            const ROWS: &[(&[&str], &[&str])] = &[$((&[$($name),+], &[$(stringify!($parameter)),*])),*];

            pub(crate) fn resolve(library: &$crate::library::Library, column: usize) -> Result<Self, String> {
                use std::sync::OnceLock;
                Ok(Self { $($field: {
                    type Function = unsafe extern "C" fn($($parameter),*) -> $crate::library::Status;
                    struct Row;
                    impl $crate::interception::Row<Function> for Row {
                        const NAME: &str = stringify!($field);

                        fn originals() -> &'static [OnceLock<Function>; 2] {
                            static ORIGINALS: [OnceLock<Function>; 2] = [const { OnceLock::new() }; 2];
                            &ORIGINALS
                        }
                    }
                    // SAFETY: each row of a table restates the declaration in the vendor's header.
                    let entry = unsafe { library.entry([$($name),+][column]) }?;
                    $crate::interception::route::<Function, Row>(entry, column)
                },)* })
            }
        }
    };
}
pub(crate) use function_table;

/// The text in a buffer, up to its first NUL.
pub(crate) fn text_in(buffer: &[u8]) -> String {
    String::from_utf8_lossy(buffer.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

/// # Safety
///
/// `pointer` must be null or point to a NUL-terminated string.
pub(crate) unsafe fn text_at(pointer: *const c_char) -> Option<String> {
    // SAFETY: it is not null, so by the caller's promise it is a string.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}

/// A NUL inside `text` is spelled out, so that it draws an error from the vendor and cuts nothing short.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).expect("every NUL was replaced")
}
