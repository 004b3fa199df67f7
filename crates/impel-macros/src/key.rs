//! `#[derive(Key)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result, parse_quote};

use crate::enumeration;
use crate::twin::member;

pub fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let data = match &input.data {
        Data::Struct(data) => data,
        Data::Enum(_) => return Ok(enumeration::key(&input)),
        Data::Union(_) => return Err(Error::new_spanned(&input.ident, "a union cannot be a key")),
    };
    let fields = data.fields.iter().zip(data.fields.members()).map(|(field, name)| {
        let (ty, traced) = (&field.ty, member(&name));
        quote!(#name, #traced, #ty;)
    });
    crate::bound_each(&mut input.generics, parse_quote!(::impel::Key));
    let name = &input.ident;
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #generics ::impel::Key for #name #arguments #bounds {
            ::impel::key_of_fields!(#(#fields)*);
        }
    })
}
