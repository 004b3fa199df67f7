//! `op!`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Error, ExprClosure, Pat, Result, parse_quote};

use crate::callee::Callee;
use crate::captures;
use crate::prepare::prepare;
use crate::twin::{Translator, local};

pub fn expand(mut closure: ExprClosure) -> Result<TokenStream> {
    if !matches!(closure.inputs.len(), 1 | 2) {
        let message =
            "an operator takes one or two parameters; a zipped item is one tuple, as in `|(a, b, c)|`";
        return Err(Error::new(closure.inputs_begin.span, message));
    }
    if let Some(keyword) = closure.asyncness {
        return Err(Error::new(keyword.span, "an operator cannot be `async`"));
    }
    prepare(|preparer| preparer.visit_expr_closure_mut(&mut closure))?;
    let captures = captures::extract(&mut closure)?;
    let list = quote!(::impel::__private::Captures);
    let (mut copies, mut names) = (quote!(()), quote!(()));
    for captures::Capture { place, name, callee, .. } in captures.iter().rev() {
        (copies, names) = match callee {
            Some(callee) => {
                let copy = callee.capture(place, closure.capture.is_some());
                (quote!(#list(#copy, #copies, ())), quote!(#list(ref #name, #names, _)))
            }
            None => (
                quote_spanned!(place.span()=> (#place).capture_before(#copies)),
                quote!(#list(#name, #names, _)),
            ),
        };
    }

    let (patterns, types): (Vec<_>, Vec<_>) = (closure.inputs.iter())
        .map(|input| match input {
            Pat::Type(typed) => (&*typed.pat, (*typed.ty).clone()),
            untyped => (untyped, parse_quote!(_)),
        })
        .unzip();
    let (output, body) = (&closure.output, &closure.body);
    let rest = quote!((#(#patterns,)*): (#(#types,)*)| #output #body);

    let (slot, arguments, captured) = (local("slot"), local("arguments"), local("captured"));
    let mut translator = Translator::new(true, None);
    let both = translator.function(&syn::parse2(quote!(|#names, #rest))?)?;
    let witness = both.witness;
    let twin = translator.finish(quote!(#slot.operator(#witness)), both.twin);
    let inputs: Vec<_> = (0..patterns.len()).map(|index| local(&format!("input{index}"))).collect();
    let operator = quote! {{
        #[allow(unused_imports)]
        use ::impel::__private::{Capture as _, RefusedCapture as _};
        let #captured = #copies;
        // Its advice would be to pass a function by name.
        #[allow(clippy::redundant_closure)]
        #[inline(always)] move |#(#inputs),*| {
            ::impel::__private::dispatch((#(#inputs,)*), &#captured, |&#names, #rest, |#slot, #arguments| #twin)
        }
    }};
    Ok(Callee::scope(captures.iter().filter_map(|capture| capture.callee.as_ref()), operator))
}
