//! `#[derive(Capture)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Result, parse_quote};

use crate::twin::member;

pub fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(&input.ident, "only a struct can be captured whole"));
    };
    let private = quote!(::impel::__private);
    let names: Vec<_> = data.fields.members().collect();
    let members = names.iter().map(member);
    let captured: Vec<_> = (data.fields.iter().map(|field| &field.ty))
        .map(|ty| quote_spanned!(ty.span()=> <#ty as ::impel::__private::Captured>))
        .collect();
    crate::bound_each(&mut input.generics, parse_quote!(::impel::Element));
    let name = &input.ident;
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #generics #private::Capture for #name #arguments #bounds {
            type Inside<'inside> = Self where Self: 'inside;

            fn capture_for_device(&self) -> Self {
                *self
            }
        }

        #[automatically_derived]
        impl #generics #private::Captured for #name #arguments #bounds {
            fn describe(&self, _description: &mut #private::Description) {
                #(#captured::describe(&self.#names, _description);)*
            }

            fn trace(_reader: &mut #private::Reader) -> #private::Value {
                #private::Value::record::<#private::Member>(&[#((#members, #captured::trace(_reader))),*])
            }

            #[inline(always)]
            fn is_on_host(&self) -> bool {
                true #(&& #captured::is_on_host(&self.#names))*
            }
        }
    })
}
