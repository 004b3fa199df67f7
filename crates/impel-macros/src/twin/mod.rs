//! Translates Rust into its twin, which traces it, and its witness, which tells the twin the types.
//!
//! `impel_ir::language` has everything that the two call. In a twin each expression is a `Value`, and [`onward`]
//! ends the tracing of a branch that control has left. The library's twins are much of its build time, so they say no
//! more than they must.

mod call;
mod control;
mod expression;
mod macros;
mod method;
mod operation;
mod pattern;
mod variant;

use std::collections::HashSet;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Error, Ident, Lifetime, Member, PatIdent};

pub use macros::MacroCall;
pub use operation::{OPERATORS, assigns};
pub use pattern::bindings;

/// One piece of code in both forms.
pub struct Both {
    pub witness: TokenStream,
    pub twin: TokenStream,
}

#[derive(Default)]
pub struct Translator {
    /// Whether this is a user's code, which has run-time checks and may hold anything that rustc accepts.
    is_user: bool,
    function: Option<Ident>,
    slots: Vec<Ident>,
    /// The variables in scope.
    variables: Vec<PatIdent>,
    /// The names that were declared with no value, which makes them places.
    unset: Vec<Ident>,
    /// What `break`, `continue` and `return` can leave, outermost first.
    exits: Vec<Exit>,
    /// The aliases of the callees met so far.
    called: HashSet<String>,
    /// Each call of a method: the slot of its receiver, and its name.
    methods: Vec<(Ident, Ident)>,
}

struct Exit {
    kind: ExitKind,
    label: Option<Lifetime>,
    is_used: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum ExitKind {
    Function,
    Loop,
    Turn,
    Block,
}

impl Translator {
    pub fn new(is_user: bool, function: Option<Ident>) -> Self {
        Self { is_user, function, ..Self::default() }
    }

    /// A block that holds the witness statement, and evaluates `twin`.
    pub fn finish(self, witness: TokenStream, twin: TokenStream) -> TokenStream {
        let rival_checks = self.rival_checks();
        let (slots, language, flow) = (self.slots, language(), local("flow"));
        quote!({
            #[allow(warnings, unused, non_snake_case, clippy::all, clippy::pedantic, clippy::nursery)]
            #[allow(clippy::restriction)]
            let #flow = {
                use #language::Associated as _;
                #(let #slots = #language::Slot::EMPTY;)*
                if false {
                    #witness;
                    #rival_checks
                }
                #twin
            };
            #flow
        })
    }

    fn slot(&mut self, span: Span) -> Ident {
        let slot = Ident::new(&format!("slot{}", self.slots.len()), Span::mixed_site().located_at(span));
        self.slots.push(slot.clone());
        slot
    }

    /// Translates something whose variables end with it.
    fn scoped<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.variables.len();
        let translated = translate(self);
        self.variables.truncate(outer);
        translated
    }

    /// In a user's witness, passes `witness` through the function that admits only supported types.
    fn admit(&self, function: &str, witness: TokenStream, span: Span) -> TokenStream {
        let function = Ident::new(function, span);
        match self.is_user {
            true => quote::quote_spanned!(span=> ::impel::__private::#function(#witness)),
            false => quote!((#witness)),
        }
    }
}

fn language() -> TokenStream {
    quote!(::impel::__private)
}

/// The value of a `Flow`. It is `?`, with less for rustc to check.
fn onward(flow: impl ToTokens) -> TokenStream {
    let value = local("value");
    quote!((match (#flow) { Some(#value) => #value, None => return None }))
}

/// A part of a twin that takes `parameter`, as an `impel_ir::language::Code`.
fn code_of(parameter: TokenStream, flow: impl ToTokens) -> TokenStream {
    quote!({ #[inline(always)] move |#parameter| #flow })
}

/// The same for a part that takes nothing, by reference.
fn code(flow: impl ToTokens) -> TokenStream {
    let code = code_of(quote!(_: ()), flow);
    quote!(&#code)
}

/// A name that the user's code cannot see.
pub fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// By Rust's convention, constants and types begin with a capital, and variables and functions do not.
pub fn is_variable(name: &Ident) -> bool {
    !name.unraw().to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Whether two names are one, which they are not if `macro_rules!` keeps them apart.
pub fn is_same(a: &Ident, b: &Ident) -> bool {
    // Stable Rust shows a span's hygiene only in its debug form, as in `#4 bytes(10..11)`.
    let context =
        |name: &Ident| Some(format!("{:?}", name.span()).strip_prefix('#')?.split_once(' ')?.0.to_owned());
    a.unraw() == b.unraw() && context(a) == context(b)
}

pub fn member(member: &Member) -> TokenStream {
    let language = language();
    match member {
        Member::Named(name) => {
            let name = name.unraw().to_string();
            quote!(#language::Member::Name(#name))
        }
        Member::Unnamed(syn::Index { index, .. }) => quote!(#language::Member::Index(#index)),
    }
}

/// What `impel_ir::language::name` gives. To have rustc evaluate that at each call would slow every build.
pub fn method_name(name: &Ident) -> TokenStream {
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    name.unraw().to_string().bytes().fold(0xcbf2_9ce4_8422_2325, mix).into_token_stream()
}

fn unsupported<T>(tokens: impl ToTokens, what: &str) -> syn::Result<T> {
    Err(Error::new_spanned(tokens, format!("{what} cannot run on a device")))
}
