//! `#[derive(Element)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Result, parse_quote};

use crate::enumeration;
use crate::twin::member;

pub fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let data = match &input.data {
        Data::Struct(data) => data,
        Data::Enum(data) => return enumeration::element(&input, data),
        Data::Union(_) => return Err(Error::new_spanned(&input.ident, "a union cannot be an element")),
    };
    for repr in input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        if repr.meta.require_list()?.tokens.clone().into_iter().any(|token| token.to_string() == "packed") {
            return Err(Error::new_spanned(
                repr,
                "a device cannot reach the unaligned fields of a packed struct",
            ));
        }
    }
    let private = quote!(::impel::__private);
    let (layouts, visits): (Vec<_>, Vec<_>) = (data.fields.iter().zip(data.fields.members()))
        .map(|(field, name)| {
            let ty = &field.ty;
            let element = quote_spanned!(ty.span()=> <#ty as ::impel::Element>);
            let (member, offset) = (member(&name), quote!(::core::mem::offset_of!(Self, #name)));
            (
                quote!(#private::Field { member: #member, offset: #offset as u32, layout: #element::layout() }),
                quote!(#element::scalars(_offset + #offset, _visit);),
            )
        })
        .unzip();
    crate::bound_each(&mut input.generics, parse_quote!(::impel::Element));
    let name = &input.ident;
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #generics #private::Plain for #name #arguments #bounds {}

        #[automatically_derived]
        unsafe impl #generics ::impel::Element for #name #arguments #bounds {
            fn layout() -> #private::Layout {
                #private::Layout::of_fields::<Self>(::std::vec![#(#layouts),*])
            }

            #[inline]
            fn scalars(_offset: usize, _visit: &mut impl FnMut(usize, usize)) {
                #(#visits)*
            }
        }
    })
}
