//! Calls of methods.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprMethodCall, Lit, Result};

use super::{Both, Translator, language, local, method_name, onward};

/// The methods whose last argument makes keys. Their twins take the order of the keys after it.
const KEYED: [&str; 5] =
    ["binary_search_by_key", "max_by_key", "min_by_key", "sort_by_key", "sort_unstable_by_key"];

impl Translator {
    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> Result<Both> {
        let (method, turbofish, span) = (&call.method, &call.turbofish, call.method.span());
        let (Both { witness: receiver, twin: place }, slot) = (self.place(&call.receiver)?, self.slot(span));
        if method == "into" {
            let receiver = self.admit("primitive", receiver, call.receiver.span());
            let twin = quote_spanned!(span=> ::impel::__private::cast(#slot, #place));
            return Ok(Both { witness: quote!(#slot.note(#receiver.#method())), twin });
        }
        let (Both { witness: arguments, twin: values }, name) =
            (self.method_arguments(call)?, method_name(method));
        if self.is_user {
            self.methods.push((slot.clone(), method.clone()));
        }
        Ok(Both {
            witness: quote!((*#slot.place(&#receiver)).#method #turbofish(#arguments)),
            twin: onward(quote_spanned!(span=> ::impel::__private::call_method::<#name, _>(
                #slot,
                &[::impel::__private::receiver::<#name, _>(#slot, #place), #values],
            ))),
        })
    }

    fn method_arguments(&mut self, call: &ExprMethodCall) -> Result<Both> {
        let (language, arguments) = (language(), Vec::from_iter(&call.args));
        match arguments[..] {
            [Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. })] if call.method == "expect" => {
                Ok(Both { witness: quote!(#text), twin: quote!(#language::message(#text)) })
            }
            [ref others @ .., key] if KEYED.iter().any(|name| call.method == name) => {
                let Both { witness: others, twin: values } =
                    self.each(others.iter().copied(), Self::argument)?;
                let (Both { witness, twin }, slot, item) =
                    (self.argument(key)?, self.slot(key.span()), local("item"));
                let order = quote_spanned!(key.span()=> ::impel::__private::order_of_keys(#slot));
                Ok(Both {
                    witness: quote!(#others |#item| { loop {}; #language::note_key(#slot, #item, &mut #witness) }),
                    twin: quote!(#values #twin, #order),
                })
            }
            _ => self.each(arguments, Self::argument),
        }
    }

    /// The part of the witness that refuses each call in which a trait's method would hide a device method.
    /// `impel_ir::language::Distant` explains it.
    pub(super) fn rival_checks(&self) -> TokenStream {
        let mut names: Vec<_> = self.methods.iter().map(|(_, method)| method).collect();
        names.sort();
        names.dedup();
        if names.is_empty() {
            return quote!();
        }
        let (language, rivals) = (language(), local("rivals"));
        let checks = self.methods.iter().map(|(slot, method)| {
            let name = method_name(method);
            quote!(let #rivals = #slot.call::<#name>().rivals(); #rivals.0.#method(); #rivals.1.#method();)
        });
        quote!({
            use #language::Unrivalled as _;
            trait RenameTheDeviceMethodOrTheOtherTraitHidesIt: Sized {
                #(fn #names(self) {})*
            }
            impl<T> RenameTheDeviceMethodOrTheOtherTraitHidesIt for T {}
            #(#checks)*
        })
    }
}
