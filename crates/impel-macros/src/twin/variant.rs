//! `Some`, `None`, `Ok`, `Err` and `?`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, Ident, Path, Result};

use super::{Both, ExitKind, Translator, language, local};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Variant {
    Some,
    None,
    Ok,
    Err,
}

impl Variant {
    /// The variant of `std` that `path` looks like. Witnesses refuse a lookalike.
    pub(super) fn named(path: &Path) -> Option<Self> {
        let mut names = path.segments.iter().rev().map(|segment| &segment.ident);
        let (variant, owner) = match &names.next()?.to_string()[..] {
            "Some" => (Self::Some, "Option"),
            "None" => (Self::None, "Option"),
            "Ok" => (Self::Ok, "Result"),
            "Err" => (Self::Err, "Result"),
            _ => return None,
        };
        names.next().is_none_or(|name| name == owner).then_some(variant)
    }

    pub(super) fn has_value(self) -> bool {
        matches!(self, Self::Some | Self::Ok)
    }

    /// The twin's test of whether `place` holds this variant.
    pub(super) fn test(self, place: &TokenStream) -> TokenStream {
        let (language, sign) = (language(), (!self.has_value()).then(|| quote!(!)));
        quote!((#sign #language::has_value(#place)))
    }
}

impl Translator {
    pub(super) fn none(&mut self, path: &ExprPath) -> Both {
        self.variant(Variant::None, quote!(#path), quote!(), path.span())
    }

    /// Builds `variant`, given the witness of the whole and the twins of its contents.
    pub(super) fn variant(
        &mut self,
        variant: Variant,
        whole: TokenStream,
        contents: TokenStream,
        span: Span,
    ) -> Both {
        let language = language();
        let (note, make) = match variant {
            Variant::Some => {
                let witness = quote_spanned!(span=> ::impel::__private::optional(#whole));
                return Both { witness, twin: quote!(#language::some(#contents)) };
            }
            Variant::None => ("note_option", quote!(none)),
            Variant::Ok => ("note_ok", quote!(ok)),
            Variant::Err => ("note_err", quote!(err)),
        };
        let (slot, note) = (self.slot(span), Ident::new(note, span));
        Both {
            witness: quote_spanned!(span=> ::impel::__private::#note(#slot, #whole)),
            twin: quote!(#language::#make(#contents {
                use #language::{Blank as _, BlankElement as _, BlankReference as _};
                (&&&#slot).blank()
            })),
        }
    }

    /// `operand?`, whose twin is a `Flow`.
    pub(super) fn question(&mut self, whole: &Expr, operand: &Expr) -> Result<Both> {
        let (language, Both { witness, twin }) = (language(), self.value(operand)?);
        let (exit, part) = (self.exit(whole, |exit| exit.kind == ExitKind::Function)?, local("part"));
        let witness = quote_spanned!(whole.span()=> match ::impel::__private::Fallible::split(#witness) {
            ::core::result::Result::Ok(#part) => #part,
            ::core::result::Result::Err(#part) => return ::impel::__private::Fallible::resume(#part),
        });
        Ok(Both { witness, twin: quote!(#language::question(#twin, #exit)) })
    }
}
