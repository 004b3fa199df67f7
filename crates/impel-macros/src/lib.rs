//! The macros of impel's operator language. Use them through `impel`, which documents them.

mod callee;
mod capture;
mod captures;
mod comparison;
mod element;
mod enumeration;
mod function;
mod key;
mod methods;
mod operator;
mod prepare;
mod profiled;
mod refusable;
mod twin;

use proc_macro::TokenStream;
use syn::parse_macro_input;

use crate::function::Kind;

/// Makes a closure into an operator that every device can run.
#[proc_macro]
pub fn op(input: TokenStream) -> TokenStream {
    finish(operator::expand(parse_macro_input!(input)))
}

/// Lets operators call a function, or the methods of an `impl` block, or compare a type as it derives.
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute(Kind::Device, arguments, item)
}

/// As `#[device]`, for the library's own GPU code, which makes no run-time checks.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn kernel(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute(Kind::Kernel, arguments, item)
}

/// Gives a profiler's range to one of the library's own methods, or to each public one of a trait or an `impl` block,
/// if it returns a `Result`.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn profiled(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as syn::parse::Nothing);
    profiled::expand(parse_macro_input!(item)).into()
}

/// Declares functions for kernels by their signatures. Each body is the twin: it runs while tracing, with
/// every parameter a `Value`.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn intrinsic(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute(Kind::Intrinsic, arguments, item)
}

/// Has each method of the simulator's `impl` block that returns a `Result` first ask whether a test fails it.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn refusable(_: TokenStream, item: TokenStream) -> TokenStream {
    quote::ToTokens::into_token_stream(refusable::expand(parse_macro_input!(item))).into()
}

/// Lets device memory hold a struct whose fields are all elements, or an enum whose variants have no fields.
#[proc_macro_derive(Element)]
pub fn derive_element(input: TokenStream) -> TokenStream {
    finish(element::expand(parse_macro_input!(input)))
}

/// Orders a struct by its fields, in the order in which they are declared, or an enum by its discriminants.
#[proc_macro_derive(Key)]
pub fn derive_key(input: TokenStream) -> TokenStream {
    finish(key::expand(parse_macro_input!(input)))
}

/// Lets operators capture a struct of views, atomics and elements as one value.
#[proc_macro_derive(Capture)]
pub fn derive_capture(input: TokenStream) -> TokenStream {
    finish(capture::expand(parse_macro_input!(input)))
}

fn attribute(kind: Kind, arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as syn::parse::Nothing);
    let mut original = item.clone();
    match function::expand(kind, parse_macro_input!(item)) {
        Ok(expansion) => expansion.into(),
        // The item stays, so that its users report no errors of their own.
        Err(error) => {
            original.extend(finish(Err(error)));
            original
        }
    }
}

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Asks of each type parameter what a derive needs of the fields.
fn bound_each(generics: &mut syn::Generics, bound: syn::TypeParamBound) {
    generics.type_params_mut().for_each(|parameter| parameter.bounds.push(bound.clone()));
}
