//! `#[derive(Element)]` and `#[derive(Key)]` on an enum.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DataEnum, DeriveInput, Error, Fields, Result};

pub fn element(input: &DeriveInput, data: &DataEnum) -> Result<TokenStream> {
    if let Some(variant) = data.variants.iter().find(|variant| !matches!(variant.fields, Fields::Unit)) {
        let message = "a device cannot hold an enum with fields; use a struct with a plain enum for its kind";
        return Err(Error::new_spanned(variant, message));
    }
    let (private, name) = (quote!(::impel::__private), &input.ident);
    let (value, flow) = (quote!(#private::Value), quote!(#private::Flow));
    let variants = data.variants.iter().map(|variant| &variant.ident);
    // rustc accepts a bound that does not hold only under a binder.
    Ok(quote! {
        #[automatically_derived]
        impl #private::Plain for #name {}

        #[automatically_derived]
        impl #private::Enumeration for #name {
            const VARIANTS: &'static [(Self, i128)] = &[#((Self::#variants, Self::#variants as i128)),*];
        }

        const _: () = unsafe { #private::check_enumeration::<#name>() };

        #[automatically_derived]
        unsafe impl ::impel::Element for #name {
            fn layout() -> #private::Layout {
                <Self as #private::Enumeration>::SCALAR.into()
            }

            #[inline]
            fn scalars(offset: usize, visit: &mut impl FnMut(usize, usize)) {
                visit(offset, ::core::mem::size_of::<Self>());
            }
        }

        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        impl #private::Equatable for #name where for<'a> Self: ::core::cmp::PartialEq {
            type Model = Self;

            fn equal(a: #value, b: #value) -> #flow {
                #private::equal_variants::<Self>(a, b)
            }
        }

        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        impl #private::Ordered for #name where for<'a> Self: ::core::cmp::PartialOrd {
            fn less(a: #value, b: #value, or_equal: bool) -> #flow {
                #private::less_variants::<Self>(a, b, or_equal)
            }
        }
    })
}

pub fn key(input: &DeriveInput) -> TokenStream {
    let (private, name) = (quote!(::impel::__private), &input.ident);
    quote! {
        #[automatically_derived]
        impl ::impel::Key for #name {
            const BITS_OF_KEY: u32 = <Self as #private::Enumeration>::SCALAR.bits();
            const HAS_FLOAT_DIGITS: bool = false;

            #[inline]
            fn precedes(&self, other: &Self) -> bool {
                (*self as i128) < (*other as i128)
            }

            #[inline(always)]
            fn visit_digits(&self, visit: &mut impl FnMut(u128, u32)) {
                let is_signed = <Self as #private::Enumeration>::SCALAR.is_signed();
                let bias = i128::from(is_signed) << (Self::BITS_OF_KEY - 1);
                visit((*self as i128 + bias) as u128, Self::BITS_OF_KEY);
            }

            fn trace_digits(key: #private::Value, digits: &mut ::std::vec::Vec<#private::Digit>) {
                digits.push(#private::Digit::of_integer(key));
            }
        }
    }
}
