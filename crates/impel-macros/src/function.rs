//! `#[device]` and its kin on a function, and what methods have in common with those.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Error, FnArg, GenericParam, Ident, Item, ItemFn, Pat, PathArguments, Receiver, ReceiverKind,
    Result, Safety, Signature, Token, Type, TypeParamBound, parse_quote,
};

use crate::prepare::prepare;
use crate::twin::{Translator, local};
use crate::{comparison, methods};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Device,
    Kernel,
    Intrinsic,
}

pub fn expand(kind: Kind, item: Item) -> Result<TokenStream> {
    match item {
        Item::Fn(function) => free_function(kind, function),
        Item::Impl(block) => methods::expand(kind, block),
        Item::Struct(definition) => comparison::expand(definition.into()),
        Item::Enum(definition) => comparison::expand(definition.into()),
        other => Err(Error::new_spanned(other, "`#[device]` goes on a function, an `impl` block or a type")),
    }
}

/// The twin lives in a type with the function's name, so that `use` brings both.
fn free_function(kind: Kind, mut function: ItemFn) -> Result<TokenStream> {
    let body = twin_body(kind, &function.sig, &mut function.block, &mut function.attrs)?;
    let ItemFn { vis, sig: Signature { ident: name, generics, output, .. }, .. } = &function;
    let types: Vec<_> = parameters(&function.sig)?.into_iter().map(|(_, ty)| ty).collect();
    let pointer_types = types.iter().map(without_impl).collect::<Result<Vec<_>>>()?;

    let (mut declared, mut named, mut bounds) = (Vec::new(), Vec::new(), Vec::new());
    for parameter in &generics.params {
        match parameter {
            GenericParam::Type(syn::TypeParam { ident, bounds: own, .. }) => {
                declared.push(ident.to_token_stream());
                named.push(ident);
                bounds.push(quote!(#ident: #own));
            }
            GenericParam::Const(constant) => {
                declared.push(constant.to_token_stream());
                named.push(&constant.ident);
            }
            GenericParam::Lifetime(_) => {}
        }
    }
    bounds.extend(generics.where_clause.iter().flat_map(|clause| &clause.predicates).map(|p| quote!(#p)));
    let lifetimes: Vec<_> = generics.lifetimes().collect();
    let markers = generics.type_params().map(|parameter| &parameter.ident);
    let (private, arguments) = (quote!(::impel::__private), local("arguments"));
    Ok(quote! {
        #function

        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code)]
        #vis struct #name<#(#declared),*> {
            generics: ::core::marker::PhantomData<(#(#markers,)*)>,
        }

        #[diagnostic::do_not_recommend]
        impl<#(#declared),*> #private::DeviceFunction for #name<#(#named),*> {}

        #[allow(dead_code, missing_docs, clippy::all, clippy::pedantic)]
        impl<#(#declared),*> #name<#(#named),*> {
            #vis fn witness<#(#lifetimes),*>(
                _: #private::Slot<Self>,
                _: fn(#(#pointer_types),*) #output,
                #(_: #types),*
            ) #output where #(#bounds),* {
                #private::conjure()
            }

            #[inline(never)]
            #vis fn twin<#(#lifetimes),*>(_: #private::Slot<Self>, #arguments: &[#private::Value]) -> #private::Flow
            where #(#bounds),* #body
        }
    })
}

/// The body of the twin. An intrinsic gives up its own body for it.
pub fn twin_body(
    kind: Kind,
    signature: &Signature,
    block: &mut Block,
    attributes: &mut Vec<syn::Attribute>,
) -> Result<TokenStream> {
    let unsafety = if let Safety::Unsafe(word) = signature.safety { Some(word.span) } else { None };
    if let Some(span) = signature.asyncness.map(|word| word.span).or(unsafety) {
        return Err(Error::new(span, "a device function cannot be `async` or `unsafe`"));
    }
    prepare(|preparer| preparer.visit_block_mut(block))?;
    let body = rename_self(block.to_token_stream());
    let (patterns, types): (Vec<_>, Vec<_>) = parameters(signature)?.into_iter().unzip();
    if kind == Kind::Intrinsic {
        *block = parse_quote!({ ::impel::__private::conjure() });
        attributes.push(parse_quote!(#[allow(unused_variables)]));
        let (arguments, indices) = (local("arguments"), 0..patterns.len());
        return Ok(quote!({
            #(#[allow(unused_variables)] let #patterns = #arguments[#indices];)*
            let value = #body;
            Some(value)
        }));
    }
    // Its advice would be to pass a function by name.
    attributes.push(parse_quote!(#[allow(clippy::redundant_closure)]));
    let types = types.iter().map(without_impl).collect::<Result<Vec<_>>>()?;
    let output = match &signature.output {
        syn::ReturnType::Default => quote!(()),
        syn::ReturnType::Type(_, ty) => ty.to_token_stream(),
    };
    let mut translator = Translator::new(kind == Kind::Device, Some(signature.ident.clone()));
    let both = translator.function(&syn::parse2(quote!(|#(#patterns: #types),*| -> #output #body))?)?;
    let witness = both.witness;
    Ok(translator.finish(quote!(let _ = #witness), both.twin))
}

fn parameters(signature: &Signature) -> Result<Vec<(Pat, Type)>> {
    let parameter = |input: &FnArg| match input {
        FnArg::Typed(typed) => Ok(((*typed.pat).clone(), (*typed.ty).clone())),
        FnArg::Receiver(receiver @ Receiver { mutability, self_token, kind, .. }) => {
            let own = Token![Self](self_token.span);
            let ty = match kind {
                ReceiverKind::Value => parse_quote!(#own),
                ReceiverKind::Reference(and, lifetime, mutability) => {
                    parse_quote!(#and #lifetime #mutability #own)
                }
                _ => {
                    return Err(Error::new_spanned(
                        receiver,
                        "a device method takes `self`, `&self` or `&mut self`",
                    ));
                }
            };
            let name = rename_self(self_token.to_token_stream());
            Ok((parse_quote!(#mutability #name), ty))
        }
    };
    signature.inputs.iter().map(parameter).collect()
}

/// A twin is no method, so `self` needs another name in it.
fn rename_self(tokens: TokenStream) -> TokenStream {
    let mut tokens = tokens.into_iter().peekable();
    let mut renamed = TokenStream::new();
    while let Some(token) = tokens.next() {
        let starts_path = matches!(tokens.peek(), Some(TokenTree::Punct(colon)) if colon.as_char() == ':');
        renamed.extend([match token {
            TokenTree::Ident(name) if name == "self" && !starts_path => {
                Ident::new("self_", name.span()).into()
            }
            TokenTree::Group(group) => {
                let mut inner = Group::new(group.delimiter(), rename_self(group.stream()));
                inner.set_span(group.span());
                inner.into()
            }
            other => other,
        }]);
    }
    renamed
}

/// `ty` with each `impl Fn` as a function pointer, so that one twin serves every closure.
fn without_impl(ty: &Type) -> Result<Type> {
    struct Eraser(Result<()>);

    impl VisitMut for Eraser {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            let Type::ImplTrait(bounds) = &*ty else { return visit_mut::visit_type_mut(self, ty) };
            let signature = bounds.bounds.iter().find_map(|bound| match bound {
                TypeParamBound::Trait(bound) => match &bound.path.segments.last()?.arguments {
                    PathArguments::Parenthesized(signature) => Some(signature),
                    _ => None,
                },
                _ => None,
            });
            match signature {
                Some(signature) => *ty = parse_quote!((fn #signature)),
                None => {
                    self.0 =
                        Err(Error::new_spanned(ty, "give this type a name among the function's generics"))
                }
            }
        }
    }

    let (mut ty, mut eraser) = (ty.clone(), Eraser(Ok(())));
    eraser.visit_type_mut(&mut ty);
    eraser.0.map(|()| ty)
}
