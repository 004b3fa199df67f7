//! Lets a test stand between the library and every function of a driver or a compiler.
//!
//! A table's functions are swapped for go-betweens as it is resolved, and only if a test has asked by then. So a
//! row that is added to a table is covered with no more ado, and other programs call the vendor directly.

use std::sync::OnceLock;

use crate::library::{Entry, Status};

/// Is given a function's name in its table, and the call itself. It returns the status that the library sees.
pub type Interceptor = fn(name: &'static str, call: &mut dyn FnMut() -> i32) -> i32;

static INTERCEPTOR: OnceLock<Interceptor> = OnceLock::new();

/// For tests: sends every call of a library that is loaded from now on through `interceptor`.
///
/// # Safety
///
/// It must make each call at most once, and report success only for one that succeeded.
pub unsafe fn intercept_calls(interceptor: Interceptor) {
    INTERCEPTOR.get_or_init(|| interceptor);
}

/// Whether a test has the call fail, for what stands in for a driver. If so, it gives the status.
pub fn refusal(name: &'static str) -> Option<i32> {
    INTERCEPTOR.get().map(|interceptor| interceptor(name, &mut || 0)).filter(|&status| status != 0)
}

/// A row of a table.
pub(crate) trait Row<F: 'static> {
    const NAME: &str;

    /// Where the vendor's own functions are kept, one for each column.
    fn originals() -> &'static [OnceLock<F>; 2];
}

pub(crate) trait Function: Copy + PartialEq + 'static {
    fn go_between<R: Row<Self>, const COLUMN: usize>() -> Self;
}

/// The entry that a table is to hold.
pub(crate) fn route<F: Function, R: Row<F>>(entry: Entry<F>, column: usize) -> Entry<F> {
    // A second build of one library is called directly, since the go-between leads to the first.
    if INTERCEPTOR.get().is_none() || *R::originals()[column].get_or_init(|| entry.function) != entry.function
    {
        return entry;
    }
    Entry { function: [F::go_between::<R, 0>(), F::go_between::<R, 1>()][column], ..entry }
}

macro_rules! functions_of {
    ($($argument:ident: $ty:ident),*) => {
        impl<$($ty: Copy + 'static),*> Function for unsafe extern "C" fn($($ty),*) -> Status {
            fn go_between<R: Row<Self>, const COLUMN: usize>() -> Self {
                unsafe extern "C" fn call<R, const COLUMN: usize, $($ty: Copy + 'static),*>(
                    $($argument: $ty),*
                ) -> Status
                where
                    R: Row<unsafe extern "C" fn($($ty),*) -> Status>,
                {
                    let (interceptor, original) = (INTERCEPTOR.wait(), R::originals()[COLUMN].wait());
                    // SAFETY: these are the arguments that the caller meant for it.
                    interceptor(R::NAME, &mut || unsafe { original($($argument),*) })
                }
                call::<R, COLUMN, $($ty),*>
            }
        }
        functions_of!(@fewer $($argument: $ty),*);
    };
    (@fewer) => {};
    (@fewer $first:ident: $first_ty:ident $(, $argument:ident: $ty:ident)*) => {
        functions_of!($($argument: $ty),*);
    };
}

functions_of!(a: A, b: B, c: C, d: D, e: E, f: F, g: G, h: H, i: I, j: J, k: K);
