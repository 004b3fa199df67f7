//! `#[device]` and its kin on an `impl` block.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Error, GenericArgument, GenericParam, ImplItem, ImplItemFn, ItemImpl, Path, PathArguments, ReceiverKind,
    Result, parse_quote,
};

use crate::function::{Kind, twin_body};
use crate::twin::{OPERATORS, local, method_name};

pub fn expand(kind: Kind, mut block: ItemImpl) -> Result<TokenStream> {
    let mut items = std::mem::take(&mut block.items);
    let implemented = block.trait_.as_ref().map(|(path, _)| path);
    let mut twins = TokenStream::new();
    for item in &mut items {
        let ImplItem::Fn(method) = item else { continue };
        let is_generic = |parameter: &&GenericParam| !matches!(parameter, GenericParam::Lifetime(_));
        if let Some(parameter) =
            method.sig.generics.params.iter().find(is_generic).filter(|_| kind != Kind::Intrinsic)
        {
            let message =
                "a device method cannot have generics of its own; put them on the `impl` or on a function";
            return Err(Error::new_spanned(parameter, message));
        }
        implemented.into_iter().for_each(|path| Qualifier(path).visit_impl_item_fn_mut(method));
        let body = twin_body(kind, &method.sig, &mut method.block, &mut method.attrs)?;
        let twin = match implemented {
            Some(path) if is_operator(path) => operator(&block, path, method, body)?,
            Some(path) => {
                let (check, twin) = (is_not_hidden(&block, path, method)?, named(kind, &block, method, body));
                quote!(#check #twin)
            }
            None => named(kind, &block, method, body),
        };
        let conditions = method.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        twins.extend(quote!(#(#conditions)* const _: () = { #twin };));
    }
    block.items = items;
    Ok(quote!(#block #twins))
}

/// The twin of a method that is called by its name, for each type of receiver.
fn named(kind: Kind, block: &ItemImpl, method: &ImplItemFn, body: TokenStream) -> TokenStream {
    let (private, arguments) = (quote!(::impel::__private), local("arguments"));
    let (owner, (generics, _, bounds)) = (&block.self_ty, block.generics.split_for_impl());
    let (name, twin) = (method_name(&method.sig.ident), format_ident!("__{}_twin", method.sig.ident));
    let lifetimes = method.sig.generics.lifetimes();
    let mut twins = quote! {
        impl #generics #owner #bounds {
            #[inline(never)]
            fn #twin<#(#lifetimes),*>(#arguments: &[#private::Value]) -> #private::Flow #body
        }
    };

    // For each of the receivers below that is not the method's own, what else rustc tries on the way to that.
    let nobody = Some(quote!(#private::Nobody));
    let (borrowed, target) = (Some(quote!(&'rival Self)), Some(quote!(<Self as ::core::ops::Deref>::Target)));
    let (prepare, rivals) = match method.sig.receiver().map(|receiver| &receiver.kind) {
        Some(ReceiverKind::Reference(.., Some(_))) => (quote!(borrow_mut), [borrowed, None, None, None]),
        Some(ReceiverKind::Reference(..)) => (quote!(borrow), [nobody.clone(), None, target, nobody]),
        Some(_) => (quote!(read), [None, borrowed, nobody, target]),
        None => (quote!(read), [None, None, None, None]),
    };
    let mut outliving = block.generics.clone();
    outliving.params.insert(0, parse_quote!('rival));
    outliving.make_where_clause().predicates.push(parse_quote!(Self: 'rival));
    let (outliving, _, outlives) = outliving.split_for_impl();
    let receivers = [quote!(#owner), quote!(&#owner), quote!(&mut #owner), quote!(&&#owner)];
    let count = if method.sig.receiver().is_none() {
        1
    } else if kind == Kind::Device {
        4
    } else {
        3
    };
    for (receiver, rival) in receivers.iter().zip(rivals).take(count) {
        twins.extend(quote! {
            #[doc(hidden)]
            #[diagnostic::do_not_recommend]
            impl #generics #private::Method<#name> for #receiver #bounds {
                #[inline]
                fn receiver(place: #private::Value) -> #private::Value {
                    place.target().#prepare()
                }

                #[inline]
                fn trace(arguments: &[#private::Value]) -> #private::Flow {
                    <#owner>::#twin(arguments)
                }
            }
        });
        let Some(rival) = rival.filter(|_| kind == Kind::Device) else { continue };
        twins.extend(quote! {
            #[doc(hidden)]
            impl #outliving #private::Distant<'rival, #name> for #receiver #outlives {
                type Rivals = (Self, #rival);
            }
        });
    }
    twins
}

/// Refuses a trait's method where the type has one of its own by that name, which the CPU would call.
fn is_not_hidden(block: &ItemImpl, path: &Path, method: &ImplItemFn) -> Result<TokenStream> {
    if path.segments.iter().any(|segment| !segment.arguments.is_none()) {
        return Err(Error::new_spanned(path, "`#[device]` takes no generic trait other than an operator's"));
    }
    let (name, owner, (generics, _, bounds)) =
        (&method.sig.ident, &block.self_ty, block.generics.split_for_impl());
    Ok(quote_spanned! {name.span()=>
        #[allow(unused, unused_qualifications, clippy::all, clippy::pedantic)]
        fn is_not_hidden #generics() #bounds {
            use #path as _;
            ::impel::__private::same_function(<#owner as #path>::#name, <#owner>::#name);
        }
    })
}

fn is_operator(path: &Path) -> bool {
    let name = path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default();
    let mut arithmetic = OPERATORS.iter().skip_while(|entry| entry.1 != "Add");
    matches!(&name[..], "Neg" | "Not" | "PartialEq" | "PartialOrd")
        || arithmetic.any(|entry| entry.1 == name.trim_end_matches("Assign"))
}

/// The twin of an overloaded operator.
fn operator(block: &ItemImpl, path: &Path, method: &ImplItemFn, body: TokenStream) -> Result<TokenStream> {
    let (private, arguments, name) = (quote!(::impel::__private), local("arguments"), &method.sig.ident);
    let (owner, (generics, _, bounds)) = (&block.self_ty, block.generics.split_for_impl());
    let last = path.segments.last().expect("a path has a segment");
    let right = match &last.arguments {
        PathArguments::AngleBracketed(list) if let Some(GenericArgument::Type(right)) = list.args.first() => {
            Some(right)
        }
        _ => None,
    };
    let (value, compares) = (quote!(#private::Value), last.ident.to_string().starts_with("Partial"));
    let module = if compares { quote!(cmp) } else { quote!(ops) };
    let twin = quote!(|#arguments: &[#value]| {
        #private::same_function(<Self as #path>::#name, <Self as ::core::#module::#last>::#name);
        #body
    });
    let (implemented, items) = match &name.to_string()[..] {
        _ if compares && right.is_some() => {
            return Err(Error::new_spanned(right, "a device compares a type only with itself"));
        }
        "eq" => (
            quote!(Equatable),
            quote! {
                type Model = Self;

                fn equal(a: #value, b: #value) -> #private::Flow {
                    #private::equal_by(#twin, a, b)
                }
            },
        ),
        "partial_cmp" => (
            quote!(Ordered),
            quote!(fn less(a: #value, b: #value, or_equal: bool) -> #private::Flow {
                #private::less_by(#twin, a, b, or_equal)
            }),
        ),
        _ if compares => {
            return Err(Error::new_spanned(
                name,
                "a device derives this from `eq` or `partial_cmp`; leave it out",
            ));
        }
        _ => {
            let default = if method.sig.inputs.len() == 1 { quote!(()) } else { quote!(Self) };
            let (name, right) = (method_name(name), right.map_or(default, |right| quote!(#right)));
            (
                quote!(Operation<#name, #right>),
                quote!(fn trace(all: &[#value]) -> #private::Flow { (#twin)(all) }),
            )
        }
    };
    Ok(quote! {
        #[doc(hidden)]
        #[allow(unused_qualifications, clippy::all, clippy::pedantic)]
        #[diagnostic::do_not_recommend]
        impl #generics #private::#implemented for #owner #bounds {
            #items
        }
    })
}

/// Spells out the trait in `Self::Output` and its kin, since the twin is outside the trait's `impl`.
struct Qualifier<'a>(&'a Path);

impl VisitMut for Qualifier<'_> {
    fn visit_type_path_mut(&mut self, ty: &mut syn::TypePath) {
        visit_mut::visit_type_path_mut(self, ty);
        if let (None, [owner, item]) = (&ty.qself, &Vec::from_iter(&ty.path.segments)[..])
            && owner.ident == "Self"
        {
            let path = self.0;
            *ty = parse_quote!(<Self as #path>::#item);
        }
    }
}
