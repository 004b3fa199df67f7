//! Patterns: whether one matches, and what it binds.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Expr, Lit, Pat, PatIdent, Result, Token, Type};

use super::control::if_else;
use super::expression::{constant, range_of};
use super::variant::Variant;
use super::{Translator, code, is_variable, language, local, member, onward, unsupported};

/// The variables that `pattern` declares.
pub fn bindings(pattern: &Pat) -> Vec<PatIdent> {
    struct Collector(Vec<PatIdent>);

    impl Visit<'_> for Collector {
        fn visit_pat_ident(&mut self, binding: &PatIdent) {
            self.0.extend(Some(binding.clone()).filter(|binding| is_variable(&binding.ident)));
            visit::visit_pat_ident(self, binding);
        }
    }

    let mut collector = Collector(Vec::new());
    collector.visit_pat(pattern);
    collector.0
}

impl Translator {
    /// The twin's `let` statements for `pattern`, matched against `place`.
    pub(super) fn bind(&mut self, pattern: &Pat, place: TokenStream) -> Result<TokenStream> {
        if !bindings(pattern).iter().any(|binding| binding.by_ref.is_some() && binding.mutability.is_some()) {
            return self.bind_parts(pattern, place);
        }
        // Copies of an array share their memory, so a temporary needs its own before a part is written.
        let whole = local("whole");
        let parts = self.bind_parts(pattern, quote!(#whole))?;
        Ok(quote!(let #whole = #place.writable(); #parts))
    }

    fn bind_parts(&mut self, pattern: &Pat, place: TokenStream) -> Result<TokenStream> {
        let mut statements = TokenStream::new();
        match pattern {
            Pat::Ident(binding) if is_variable(&binding.ident) => {
                let name = &binding.ident;
                statements = match (binding.by_ref, binding.mutability) {
                    (None, None) => quote!(let #name = #place.read();),
                    (None, Some(_)) => quote!(let #name = #place.read().variable();),
                    (Some(_), None) => quote!(let #name = #place.borrow();),
                    (Some(_), Some(_)) => quote!(let #name = #place.borrow_mut();),
                };
                self.variables.push(binding.clone());
            }
            Pat::Or(alternatives) if !bindings(pattern).is_empty() => {
                return self.bind_alternatives(&Vec::from_iter(&alternatives.cases), &place);
            }
            _ => {}
        }
        for (inner, place) in parts(pattern, &place)? {
            statements.extend(self.bind_parts(inner, place)?);
        }
        Ok(statements)
    }

    /// Binds the names as the first of `cases` that matches does.
    fn bind_alternatives(&mut self, cases: &[&Pat], place: &TokenStream) -> Result<TokenStream> {
        let (language, bound, declared) = (language(), local("bound"), bindings(cases[0]));
        let names: Vec<_> = declared.iter().map(|binding| &binding.ident).collect();
        let mut flow = None;
        for case in cases.iter().rev() {
            let statements = self.bind_parts(case, place.clone())?;
            let taken = quote!({ #statements Some(#language::Value::tuple(&[#(#names.read()),*])) });
            flow = Some(match (self.test(case, place.clone())?, flow) {
                (Some(test), Some(later)) => if_else(test, taken, later),
                _ => taken,
            });
        }
        let values =
            (0u32..).zip(&declared).map(|(index, binding)| match (binding.by_ref, binding.mutability) {
                (None, Some(_)) => quote!(#bound.field(#index).variable()),
                _ => quote!(#bound.field(#index)),
            });
        let chosen = onward(flow);
        Ok(quote!(let #bound = #chosen; #(let #names = #values;)*))
    }

    /// The twin's test of whether `pattern` matches `place`, unless it always does.
    pub(super) fn test(&self, pattern: &Pat, place: TokenStream) -> Result<Option<TokenStream>> {
        let language = language();
        let equals = |constant: TokenStream| Some(quote!(#language::is_equal(#place, #constant)));
        let mut test = match pattern {
            _ if let Some(variant) = variant_of(pattern) => Some(variant.test(&place)),
            Pat::Ident(name) if !is_variable(&name.ident) => equals(constant(&name.ident)),
            Pat::TupleStruct(_) | Pat::Struct(_) if self.is_user => {
                Some(quote!(#language::is_struct(#place)))
            }
            Pat::Path(path) => equals(constant(path)),
            Pat::Lit(literal) => equals(bound(&Expr::Lit(literal.clone()), &place)?),
            Pat::Range(range) => {
                let bound = |end: &Option<Box<Expr>>| end.as_ref().map(|end| bound(end, &place)).transpose();
                let range = range_of(bound(&range.start)?, range.limits, bound(&range.end)?);
                Some(quote!(#language::is_within(#place, #range)))
            }
            Pat::Or(alternatives) => {
                let tests = alternatives.cases.iter().map(|case| self.test(case, place.clone()));
                tests.collect::<Result<Option<Vec<_>>>>()?.map(|tests| quote!((#(#tests)|*)))
            }
            Pat::Slice(slice) => {
                let len = slice.elems.iter().filter(|item| !matches!(item, Pat::Rest(_))).count();
                let (or_more, len) = (len < slice.elems.len(), len as i64);
                Some(quote!(#language::has_len(#place, #len, #or_more)))
            }
            _ => None,
        };
        for (inner, place) in parts(pattern, &place)? {
            if let Some(inner) = self.test(inner, place)? {
                test = Some(both_hold(test, inner));
            }
        }
        Ok(test)
    }
}

fn variant_of(pattern: &Pat) -> Option<Variant> {
    match pattern {
        Pat::Ident(name) => Variant::named(&name.ident.clone().into()),
        Pat::Path(syn::ExprPath { path, .. }) | Pat::TupleStruct(syn::PatTupleStruct { path, .. }) => {
            Variant::named(path)
        }
        _ => None,
    }
}

/// `first && second`.
pub(super) fn both_hold(first: Option<TokenStream>, second: TokenStream) -> TokenStream {
    let (language, Some(first)) = (language(), first) else { return second };
    let second = code(quote!(Some(#second)));
    onward(quote!(#language::and(#first, #second)))
}

/// The patterns directly inside `pattern` that must all match, each with its part of `place`.
fn parts<'a>(pattern: &'a Pat, place: &TokenStream) -> Result<Vec<(&'a Pat, TokenStream)>> {
    let language = language();
    Ok(match pattern {
        Pat::Ident(binding) => match binding.subpat.as_ref().map(|(_, inner)| &**inner) {
            Some(Pat::Rest(_)) => return unsupported(binding, "naming the rest of an array"),
            inner => inner.map(|inner| (inner, place.clone())).into_iter().collect(),
        },
        Pat::Paren(inner) => vec![(&inner.pat, place.clone())],
        Pat::Type(typed) => vec![(&typed.pat, coerced(place, &typed.ty))],
        Pat::Reference(reference) => vec![(&reference.pat, quote!(#place.dereference()))],
        Pat::TupleStruct(syn::PatTupleStruct { elems, .. }) if let Some(variant) = variant_of(pattern) => {
            let (has_value, inner) =
                (variant.has_value(), elems.iter().filter(|inner| !matches!(inner, Pat::Rest(_))));
            inner.map(|inner| (inner, quote!(#language::contents(#place, #has_value)))).collect()
        }
        Pat::Tuple(syn::PatTuple { elems, .. })
        | Pat::TupleStruct(syn::PatTupleStruct { elems, .. })
        | Pat::Slice(syn::PatSlice { elems, .. }) => positional(elems, place),
        Pat::Struct(fields) => (fields.fields.iter().map(|field| (&*field.pat, member(&field.member))))
            .map(|(inner, member)| (inner, quote!(#language::part(#place, #member))))
            .collect(),
        Pat::Wild(_) | Pat::Path(_) | Pat::Lit(_) | Pat::Range(_) | Pat::Or(_) => Vec::new(),
        _ => return unsupported(pattern, "this pattern"),
    })
}

/// `place` after the coercions to `ty` that rustc makes without a trace in the source.
fn coerced(place: &TokenStream, ty: &Type) -> TokenStream {
    let Type::Reference(reference) = ty else { return place.clone() };
    match *reference.elem {
        Type::Slice(_) => {
            quote!(#place.items_from(::impel::__private::Value::constant(0u64), #place.len()).borrow())
        }
        Type::Path(_) | Type::Array(_) | Type::Tuple(_) if reference.mutability.is_none() => {
            quote!(#place.target().borrow())
        }
        _ => place.clone(),
    }
}

fn positional<'a>(items: &'a Punctuated<Pat, Token![,]>, place: &TokenStream) -> Vec<(&'a Pat, TokenStream)> {
    let language = language();
    let rest = items.iter().position(|item| matches!(item, Pat::Rest(_))).unwrap_or(items.len());
    let part = |index: usize| match (index as u32, (items.len() - index) as i64) {
        (from_start, _) if index < rest => quote!(#language::part(#place, #from_start)),
        (_, from_end) => quote!(#language::last_part(#place, #from_end)),
    };
    items
        .iter()
        .enumerate()
        .filter(|&(index, _)| index != rest)
        .map(|(index, item)| (item, part(index)))
        .collect()
}

/// A literal or a constant in a pattern. A literal takes its type from `place`.
fn bound(expr: &Expr, place: &TokenStream) -> Result<TokenStream> {
    let Expr::Lit(literal) = expr else { return Ok(constant(expr)) };
    let bits = match &literal.lit {
        Lit::Int(number) if !number.suffix().starts_with('f') => {
            number.base10_parse().or_else(|_| number.base10_parse().map(i128::cast_unsigned))?
        }
        Lit::Byte(byte) => byte.value().into(),
        Lit::Char(character) => character.value().into(),
        Lit::Bool(truth) => truth.value.into(),
        _ => return unsupported(literal, "matching on this kind of literal"),
    };
    let language = language();
    Ok(quote!(#language::pattern_literal(#place, #bits)))
}
