//! `#[device]` on a type, which gives devices the comparisons that it derives.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Data, DataStruct, DeriveInput, Error, Generics, Path, Result, Token, parse_quote};

use crate::twin::member;

pub fn expand(input: DeriveInput) -> Result<TokenStream> {
    let mut derived = Vec::new();
    for list in input.attrs.iter().filter(|attribute| attribute.path().is_ident("derive")) {
        derived.extend(list.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated)?);
    }
    let derives =
        |name| derived.iter().any(|path| path.segments.last().is_some_and(|last| last.ident == name));
    if !["PartialEq", "PartialOrd", "Ord"].into_iter().any(derives) {
        let message = "on a type, `#[device]` goes above a `#[derive]` of `PartialEq`, `PartialOrd` or `Ord`";
        return Err(Error::new_spanned(&input.ident, message));
    }
    let (private, name, mut twins) = (quote!(::impel::__private), &input.ident, TokenStream::new());
    let (value, flow) = (quote!(#private::Value), quote!(#private::Flow));
    let mut implement = |implemented: TokenStream, needed: TokenStream, items: TokenStream| {
        let generics = bounded(&input.generics, &needed);
        let (generics, arguments, bounds) = generics.split_for_impl();
        twins.extend(quote! {
            #[automatically_derived]
            #[diagnostic::do_not_recommend]
            impl #generics #private::#implemented for #name #arguments #bounds { #items }
        });
    };

    // An enum has `==` and `<` from `#[derive(Element)]`.
    if let Data::Struct(data) = &input.data {
        if derives("PartialEq") {
            let fields = each_field(data, &[quote!(Equatable > ::equal)]);
            let equal =
                quote!(fn equal(a: #value, b: #value) -> #flow { #private::equal_fields(&[#fields], a, b) });
            implement(quote!(Equatable), quote!(#private::Equatable), quote!(type Model = Self; #equal));
        }
        if derives("PartialOrd") {
            let fields = each_field(data, &[quote!(Equatable > ::equal), quote!(Ordered > ::less)]);
            let less = quote!(fn less(a: #value, b: #value, or_equal: bool) -> #flow {
                #private::less_fields(&[#fields], a, b, or_equal)
            });
            implement(quote!(Ordered), quote!(#private::Ordered), less);
        }
    }
    if derives("Ord") {
        implement(quote!(Ranked), quote!(#private::Ordered), quote!());
        twins.extend(is_not_hidden(&input));
    }
    Ok(quote!(#input #twins))
}

fn bounded(generics: &Generics, bound: &TokenStream) -> Generics {
    let mut generics = generics.clone();
    generics.type_params_mut().for_each(|parameter| parameter.bounds.push(parse_quote!(#bound)));
    generics
}

/// For each field, a tuple of its name and these functions of its type.
fn each_field(data: &DataStruct, functions: &[TokenStream]) -> TokenStream {
    let fields = data.fields.iter().zip(data.fields.members()).map(|(field, name)| {
        let (ty, member) = (&field.ty, member(&name));
        let conditions = field.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        let functions = functions
            .iter()
            .map(|function| quote_spanned!(ty.span()=> <#ty as ::impel::__private::#function));
        quote!(#(#conditions)* (#member, #(#functions),*),)
    });
    fields.collect()
}

/// Refuses a type with a `cmp`, `min` or `max` of its own, which the CPU would call in place of `Ord`'s.
fn is_not_hidden(input: &DeriveInput) -> TokenStream {
    let (name, generics) = (&input.ident, bounded(&input.generics, &quote!(::core::cmp::Ord)));
    let (generics, arguments, bounds) = generics.split_for_impl();
    let checks = [quote!(cmp), quote!(min), quote!(max)].map(|method| {
        quote!(::impel::__private::same_function(<#name #arguments as Ord>::#method, <#name #arguments>::#method);)
    });
    quote! {
        #[allow(dead_code)]
        const _: () = {
            fn is_not_hidden #generics() #bounds { #(#checks)* }
        };
    }
}
