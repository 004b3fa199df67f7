//! Expressions with no control flow and no calls.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Expr, Lit, Member, PatIdent, RangeLimits, Result, UnOp};

use super::variant::Variant;
use super::{Both, Translator, is_variable, language, local, member, unsupported};

impl Translator {
    /// An expression whose twin is its value.
    pub(super) fn value(&mut self, expr: &Expr) -> Result<Both> {
        let Both { witness, twin } = self.place(expr)?;
        Ok(Both { witness, twin: self.read(expr, twin) })
    }

    /// What `twin`, the twin of `expr`, holds.
    pub(super) fn read(&self, expr: &Expr, twin: TokenStream) -> TokenStream {
        if self.may_be_place(expr) { quote!(#twin.read()) } else { twin }
    }

    fn may_be_place(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Paren(inner) => self.may_be_place(&inner.expr),
            Expr::Path(path) if let Some(name) = path.path.get_ident() => {
                let is_mutable =
                    |known: &PatIdent| known.ident.unraw() == name.unraw() && known.mutability.is_some();
                self.variables.iter().any(is_mutable) || self.unset.contains(&name.unraw())
            }
            Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
            Expr::Field(_) | Expr::Index(_) | Expr::Call(_) | Expr::MethodCall(_) | Expr::Try(_) => true,
            _ => false,
        }
    }

    /// A value that may be `&mut`. Elsewhere such a reference could be chosen at run time, and a register has
    /// no address.
    pub(super) fn argument(&mut self, expr: &Expr) -> Result<Both> {
        let Expr::Reference(syn::ExprReference { mutability: Some(_), expr: place, .. }) = expr else {
            return self.value(expr);
        };
        let Both { witness, twin } = self.place(place)?;
        Ok(Both { witness: quote!(&mut #witness), twin: quote!(#twin.borrow_mut()) })
    }

    pub(super) fn each<'a>(
        &mut self,
        exprs: impl IntoIterator<Item = &'a Expr>,
        translate: fn(&mut Self, &Expr) -> Result<Both>,
    ) -> Result<Both> {
        let all = exprs.into_iter().map(|expr| translate(self, expr)).collect::<Result<Vec<_>>>()?;
        let (witnesses, twins) = (all.iter().map(|both| &both.witness), all.iter().map(|both| &both.twin));
        Ok(Both { witness: quote!(#(#witnesses,)*), twin: quote!(#(#twins,)*) })
    }

    /// An expression whose twin is a place, if it names one. Both forms can take a postfix operator.
    pub(super) fn place(&mut self, expr: &Expr) -> Result<Both> {
        let (language, span) = (language(), expr.span());
        if is_literal(expr) {
            let slot = self.slot(span);
            return Ok(Both {
                witness: quote!(#slot.note(#expr)),
                twin: quote!(#language::literal(#slot, #expr)),
            });
        }
        let (witness, twin) = match expr {
            Expr::Paren(inner) => return self.place(&inner.expr),
            Expr::Path(path) if path.qself.is_none() && path.path.get_ident().is_some_and(is_variable) => {
                (quote!(#path), quote!(#path))
            }
            Expr::Path(path) if let Some(Variant::None) = Variant::named(&path.path) => {
                return Ok(self.none(path));
            }
            Expr::Lit(syn::ExprLit { lit: Lit::ByteStr(bytes), .. }) => (quote!(#bytes), constant(bytes)),
            Expr::Path(path) => {
                let slot = self.slot(span);
                let noted = quote_spanned!(span=> #slot.note(#path));
                (noted.clone(), constant(&noted))
            }
            Expr::Field(field) => {
                let (Both { witness, twin }, name) = (self.base(&field.base)?, &field.member);
                let member = match name {
                    Member::Named(name) => name.unraw().to_string().into_token_stream(),
                    Member::Unnamed(position) => position.index.into_token_stream(),
                };
                (quote!(#witness.#name), quote!(#twin.field(#member)))
            }
            Expr::Index(index) => {
                let Both { witness, twin } = self.base(&index.expr)?;
                let items = self.admit("indexable", quote_spanned!(span=> &#witness), index.expr.span());
                let Both { witness: at, twin: position } = self.value(&index.index)?;
                (quote!((*#items)[#at]), quote!(#language::index(#twin, #position)))
            }
            Expr::Reference(reference) if reference.mutability.is_some() => {
                let message = "on a device, `&mut` can only be an argument, or what a `let` or a `for` takes";
                return Err(Error::new_spanned(reference, message));
            }
            Expr::Reference(reference) => {
                let Both { witness, twin } = self.place(&reference.expr)?;
                (quote!((&#witness)), quote!(#twin.borrow()))
            }
            Expr::Unary(unary) => return self.unary(unary),
            Expr::Binary(binary) => return self.binary(binary),
            Expr::Assign(assign) => {
                let (Both { witness: left, twin: place }, right) =
                    (self.target(&assign.left)?, &assign.right);
                let (Both { witness: right, twin }, value) = (self.value(right)?, local("value"));
                let twin = quote!(({ let #value = #twin; #place.write(#value); #language::Value::unit() }));
                (quote!((#left = #right)), twin)
            }
            Expr::Cast(cast) => {
                let (Both { witness, twin }, ty) = (self.value(&cast.expr)?, &cast.ty);
                let slot = self.slot(ty.span());
                (quote!(#slot.note(#witness as #ty)), quote!(#language::cast(#slot, #twin)))
            }
            Expr::Tuple(tuple) => {
                let Both { witness, twin } = self.each(&tuple.elems, Self::value)?;
                (quote!((#witness)), quote!(#language::Value::tuple(&[#twin])))
            }
            Expr::Array(array) => {
                let Both { witness, twin } = self.each(&array.elems, Self::value)?;
                (self.admit("element", quote!([#witness]), span), quote!(#language::Value::array(&[#twin])))
            }
            Expr::Repeat(repeat) => {
                let (Both { witness, twin }, len) = (self.value(&repeat.expr)?, &repeat.len);
                (self.admit("element", quote!([#witness; #len]), span), quote!(#twin.repeated((#len) as u32)))
            }
            Expr::Struct(literal) => return self.struct_literal(literal),
            Expr::Range(range) => {
                let mut bound = |bound: &Option<Box<Expr>>| bound.as_ref().map(|b| self.value(b)).transpose();
                let (start, end, limits) = (bound(&range.start)?, bound(&range.end)?, range.limits);
                let [from, to] = [&start, &end].map(|bound| bound.as_ref().map(|both| &both.witness));
                let witness = quote!((#from #limits #to));
                (witness, range_of(start.map(|both| both.twin), limits, end.map(|both| both.twin)))
            }
            Expr::Call(call) => return self.call(call),
            Expr::MethodCall(call) => return self.method_call(call),
            Expr::Closure(closure) => return self.scoped(|this| this.closure(closure)),
            Expr::Macro(call) => return self.scoped(|this| this.macro_call(&call.mac)),
            Expr::Lit(_) => return unsupported(expr, "a string"),
            _ => return self.scoped(|this| this.control(expr)),
        };
        Ok(Both { witness, twin })
    }

    /// A place whose parts may be written. Copies of an array share their memory, so a temporary gets its own.
    fn base(&mut self, expr: &Expr) -> Result<Both> {
        let Both { witness, twin } = self.place(expr)?;
        let twin = if self.is_user && is_temporary(expr) { quote!(#twin.variable()) } else { twin };
        Ok(Both { witness, twin })
    }

    /// The left side of `=`.
    fn target(&mut self, expr: &Expr) -> Result<Both> {
        let language = language();
        match expr {
            Expr::Tuple(tuple) => {
                let Both { witness, twin } = self.each(&tuple.elems, Self::target)?;
                Ok(Both { witness: quote!((#witness)), twin: quote!(#language::Value::tuple(&[#twin])) })
            }
            Expr::Infer(_) => Ok(Both { witness: quote!(_), twin: quote!(#language::Value::unset()) }),
            Expr::Array(_) | Expr::Struct(_) | Expr::Call(_) | Expr::Range(_) => {
                unsupported(expr, "assigning to this pattern")
            }
            _ => self.place(expr),
        }
    }

    fn struct_literal(&mut self, literal: &syn::ExprStruct) -> Result<Both> {
        let (mut witnesses, mut twins) = (TokenStream::new(), TokenStream::new());
        for field in &literal.fields {
            let (Both { witness, twin }, name) = (self.value(&field.expr)?, &field.member);
            let member = member(name);
            witnesses.extend(quote!(#name: #witness,));
            twins.extend(quote!((#member, #twin),));
        }
        let (language, path) = (language(), &literal.path);
        let mut twin = quote!(#language::Value::record::<#language::Member>(&[#twins]));
        if let Some(rest) = &literal.rest {
            let Both { witness, twin: rest } = self.value(rest)?;
            witnesses.extend(quote!(..#witness));
            twin = quote!(#twin.completed_by(#rest));
        }
        Ok(Both { witness: self.admit("element", quote!(#path { #witnesses }), path.span()), twin })
    }
}

pub(super) fn constant(path: &impl ToTokens) -> TokenStream {
    quote_spanned!(path.span()=> ::impel::__private::Constant::traced(#path))
}

pub(super) fn range_of(
    start: Option<TokenStream>,
    limits: RangeLimits,
    end: Option<TokenStream>,
) -> TokenStream {
    let (language, start, end) = (language(), start.into_iter(), end.into_iter());
    let upper =
        syn::LitStr::new(if let RangeLimits::Closed(_) = limits { "last" } else { "end" }, Span::call_site());
    quote!(#language::range(&[#(("start", #start),)* #((#upper, #end),)*]))
}

/// Whether rustc should evaluate `expr` whole. A cast or a sign decides a literal's type and range.
fn is_literal(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(literal) => !matches!(literal.lit, Lit::Str(_) | Lit::ByteStr(_) | Lit::CStr(_)),
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_literal(&unary.expr),
        Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Cast(syn::ExprCast { expr, .. }) => is_literal(expr),
        _ => false,
    }
}

/// Whether `expr` is a value that may be a copy of some variable.
fn is_temporary(expr: &Expr) -> bool {
    match expr {
        Expr::Paren(inner) => is_temporary(&inner.expr),
        Expr::Path(_)
        | Expr::Field(_)
        | Expr::Index(_)
        | Expr::Unary(_)
        | Expr::Array(_)
        | Expr::Repeat(_) => false,
        _ => true,
    }
}
