//! Calls of functions, and closures.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprClosure, ExprPath, Ident, Result};

use super::variant::Variant;
use super::{
    Both, ExitKind, Translator, code, code_of, is_same, is_variable, language, local, method_name, onward,
    unsupported,
};
use crate::callee::Callee;

/// The types whose names begin in lower case.
const PRIMITIVES: [&str; 18] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "f32", "f64",
    "bool", "char", "f16", "bf16",
];

/// The free functions of other crates that a device has, as their module and name.
const LIBRARY: [(&str, &str); 6] = [
    ("array", "from_fn"),
    ("bytemuck", "cast"),
    ("cmp", "max"),
    ("cmp", "min"),
    ("mem", "replace"),
    ("mem", "swap"),
];

impl Translator {
    pub(super) fn call(&mut self, call: &syn::ExprCall) -> Result<Both> {
        let (language, span) = (language(), call.func.span());
        let Both { witness: arguments, twin: values } = self.each(&call.args, Self::argument)?;
        if let Some((capture, alias)) = Callee::parts(&call.func) {
            // One call is enough to infer the generics of the function that was captured.
            let (slot, is_first) = (self.slot(alias.span()), self.called.insert(quote!(#alias).to_string()));
            let (marker, function) = match is_first {
                true => (quote!(#capture.slot(#slot)), quote!(#capture.function(#alias))),
                false => (quote!(#slot), quote!(#capture.__callee(#alias))),
            };
            return Ok(Both {
                witness: quote!(#alias::witness(#marker, #function, #arguments)),
                twin: onward(quote!(#alias::twin(#slot, &[#values #capture]))),
            });
        }
        let Some(path) = self.item_path(&call.func) else {
            let Both { witness, twin } = self.value(&call.func)?;
            return Ok(Both {
                witness: quote!((#witness)(#arguments)),
                twin: onward(quote!(#twin.call(&[#values]))),
            });
        };
        let native = quote!(#path(#arguments));
        let mut names = path.path.segments.iter().rev().map(|segment| &segment.ident);
        let (name, owner) = (names.next().expect("a path has a segment"), names.next());
        let is_type =
            |name: &Ident| !is_variable(name) || PRIMITIVES.iter().any(|primitive| name == primitive);

        let is_here = |(module, function): &&(&str, &str)| {
            name == function && owner.is_some_and(|owner| owner == module)
        };

        Ok(if let Some(variant) = Variant::named(&path.path) {
            self.variant(variant, native, values, span)
        } else if !is_variable(name) {
            // The pattern refuses a function that is named like a tuple struct.
            let built = self.admit("element", native, span);
            let witness = quote_spanned!(span=> (match #built { built @ #path(..) => built }));
            Both { witness, twin: quote!(#language::Value::tuple(&[#values])) }
        } else if path.qself.is_some() || owner.is_some_and(is_type) {
            let (mut twin, method) = (path.clone(), method_name(name));
            twin.path.segments.pop();
            let twin = onward(quote_spanned!(span=> #twin call_associated::<#method>(&[#values])));
            Both { witness: native, twin }
        } else if let Some((module, function)) = LIBRARY.iter().find(is_here) {
            // One slot for both refuses another function of the name.
            let (slot, twin) = (self.slot(span), format_ident!("{module}_{function}", span = span));
            let true_path = quote_spanned!(span=> ::impel::__private::library::modules::#owner::#name);
            Both {
                witness: quote_spanned!(span=> ({ #slot.note(#true_path); #slot.note(#path)(#arguments) })),
                twin: onward(quote_spanned!(span=> ::impel::__private::library::#twin(#slot, #values))),
            }
        } else if owner.is_none() && self.function.as_ref() == Some(name) && !self.is_method() {
            return unsupported(path, "recursion");
        } else if !self.is_user {
            let slot = self.slot(span);
            let witness = quote_spanned!(span=> #path::witness(#slot, #path, #arguments));
            Both { witness, twin: onward(quote_spanned!(span=> #path::twin(#slot, &[#values]))) }
        } else {
            // `const` refuses a local closure that hides the function, which only the CPU would call.
            let slot = self.slot(span);
            let witness = call_part(path, quote_spanned!(span=> witness(#slot, const { #path }, #arguments)));
            Both { witness, twin: onward(call_part(path, quote_spanned!(span=> twin(#slot, &[#values])))) }
        })
    }

    fn is_method(&self) -> bool {
        self.variables.iter().any(|variable| variable.ident == "self_")
    }

    /// The path that `callee` is, unless it is a variable or not a path.
    fn item_path<'a>(&self, callee: &'a Expr) -> Option<&'a ExprPath> {
        let Expr::Path(path) = callee else { return None };
        let is_local = |name| self.variables.iter().any(|known| is_same(&known.ident, name));
        (!path.path.get_ident().is_some_and(is_local)).then_some(path)
    }

    pub(super) fn closure(&mut self, closure: &ExprClosure) -> Result<Both> {
        if let Some(keyword) = closure.asyncness {
            return Err(Error::new(keyword.span, "`async` cannot run on a device"));
        }
        let mutable = self.variables.iter().filter(|variable| variable.mutability.is_some());
        let mut moved = mutable.map(|variable| &variable.ident).filter(|_| closure.capture.is_some());
        if let Some(name) = moved.find_map(|name| mention(closure.body.to_token_stream(), name)) {
            return unsupported(name, "moving a `mut` variable into a closure");
        }
        let Both { witness, twin } = self.closure_parts(closure)?;
        let (language, checks, arguments, body) =
            (language(), self.checks(), local("arguments"), local("body"));
        let code = code_of(quote!(#arguments: &[#language::Value]), twin);
        // Sound because a twin's variables are all values, exits and slots, and the closure moves them.
        let twin = quote!(({
            let #body = ::std::boxed::Box::new(#code);
            unsafe { #language::closure(#checks, #body) }
        }));
        Ok(Both { witness, twin })
    }

    /// The witness is a closure. The twin is the flow of a call whose arguments are in `local("arguments")`.
    pub fn function(&mut self, closure: &ExprClosure) -> Result<Both> {
        let Both { witness, twin } = self.closure_parts(closure)?;
        let (language, checks, body) = (language(), self.checks(), code(twin));
        Ok(Both { witness, twin: quote!(#language::function(#checks, #body)) })
    }

    fn checks(&self) -> TokenStream {
        let language = language();
        match self.is_user {
            true => {
                quote!(if cfg!(debug_assertions) { #language::Checks::Debug } else { #language::Checks::Release })
            }
            false => quote!(#language::Checks::None),
        }
    }

    fn closure_parts(&mut self, closure: &ExprClosure) -> Result<Both> {
        let arguments = local("arguments");
        let mut bindings = TokenStream::new();
        for (index, pattern) in closure.inputs.iter().enumerate() {
            bindings.extend(self.bind(pattern, quote!(#arguments[#index]))?);
        }
        let Both { witness, twin } =
            self.leavable(ExitKind::Function, None, |this| this.flow(&closure.body))?;
        let (inputs, output) = (&closure.inputs, &closure.output);
        // Nothing after the `loop` is borrow-checked, so a slot may carry any reference out.
        let witness = quote!(|#inputs| #output { loop {}; #witness });
        Ok(Both { witness, twin: quote!({ #bindings #twin }) })
    }
}

/// `function::call`. An ordinary function has no type of its name to import, so the outer import explains.
fn call_part(function: &ExprPath, call: TokenStream) -> TokenStream {
    let (mut path, span) = (function.path.clone(), function.span());
    let generics = path.segments.last_mut().map(|last| std::mem::take(&mut last.arguments));
    quote_spanned!(span=> ({
        use ::impel::__private::HostFunction as __Callee;
        {
            use #path as __Callee;
            __Callee #generics::#call
        }
    }))
}

fn mention(tokens: TokenStream, name: &Ident) -> Option<Ident> {
    tokens.into_iter().find_map(|token| match token {
        proc_macro2::TokenTree::Ident(ident) => Some(ident).filter(|ident| ident == name),
        proc_macro2::TokenTree::Group(group) => mention(group.stream(), name),
        _ => None,
    })
}
