//! Tells a captured operator from a `#[device]` function, which look alike where they are called.
//!
//! A device function has a type of its own name, and a variable has none. So each name is imported over a
//! stand-in for an operator, which shows through wherever the import finds nothing. Both types can be asked for a
//! capture, a witness and a twin.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Expr, Ident, parse_quote};

/// The macros that device code may use, and the built-in attributes. These names can always be imported, and a
/// macro of ours would hide or clash with them.
const TAKEN_BY_MACROS: &str = "assert assert_eq assert_ne cfg column concat dbg file line debug_assert debug_assert_eq \
    debug_assert_ne matches panic unreachable allow automatically_derived cfg_attr cold collapse_debuginfo \
    coverage crate_name crate_type debugger_visualizer deny deprecated doc expect export_name feature forbid \
    fundamental ignore inline instruction_set lang link link_name link_ordinal link_section linkage loop_match \
    macro_export macro_use marker must_use naked no_link no_main no_mangle no_std non_exhaustive optimize path \
    recursion_limit repr sanitize should_panic stable target_feature track_caller unstable used warn";

/// Something outside an operator that it calls.
pub struct Callee {
    /// The name of its type here, and of the function if it is one.
    alias: Ident,
    stand_in: Ident,
    /// The name that is called, unless only an operator can be meant.
    name: Option<Ident>,
}

impl Callee {
    /// `None` unless an operator can take that many arguments.
    pub fn new(number: usize, name: Option<Ident>, arguments: usize, span: Span) -> Option<Self> {
        let stand_in = ["UnaryOperator", "BinaryOperator"].get(arguments.checked_sub(1)?)?;
        let alias = format_ident!("__Callee{number}", span = span);
        Some(Self { alias, stand_in: Ident::new(stand_in, span), name })
    }

    /// Makes the capture of `place`. As in Rust, only a `move` closure takes it over.
    pub fn capture(&self, place: &Expr, is_moved: bool) -> TokenStream {
        let (alias, span) = (&self.alias, self.alias.span());
        match is_moved {
            true => quote_spanned!(span=> #alias::moved(#alias, #place)),
            false => quote_spanned!(span=> #alias::borrowed(#alias, &#place)),
        }
    }

    /// What to call in its place, given the name of the capture.
    pub fn resolved(&self, capture: &Ident) -> Expr {
        let alias = &self.alias;
        parse_quote!(#capture.__callee(#alias))
    }

    /// The capture and the alias in what [`resolved`](Self::resolved) made.
    pub fn parts(callee: &Expr) -> Option<(&Expr, &Expr)> {
        let Expr::MethodCall(call) = callee else { return None };
        (call.method == "__callee").then(|| (&*call.receiver, &call.args[0]))
    }

    /// `body`, with the aliases in scope.
    pub fn scope<'a>(callees: impl Iterator<Item = &'a Self>, body: TokenStream) -> TokenStream {
        let (mut stand_ins, mut imports) = (TokenStream::new(), TokenStream::new());
        let allow = quote!(#[allow(unused, clippy::all, clippy::pedantic)]);
        for Self { alias, stand_in, name } in callees {
            stand_ins.extend(quote!(#allow use ::impel::__private::#stand_in as #alias;));
            let Some(mut name) = name.clone() else { continue };
            // The import must not see variables, and must find something: a macro, at the least.
            name.set_span(Span::mixed_site());
            if !TAKEN_BY_MACROS.split(' ').any(|taken| name == taken) {
                imports.extend(quote!(#allow macro_rules! #name { () => {} }));
            }
            imports.extend(quote!(#allow use #name as #alias;));
        }
        if stand_ins.is_empty() {
            return body;
        }
        quote!({ #allow use ::impel::__private::DeviceFunction as _; #stand_ins { #imports #body } })
    }
}
