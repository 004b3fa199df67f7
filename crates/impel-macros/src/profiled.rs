//! `#[profiled]`.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::visit_mut::VisitMut;
use syn::{Block, ImplItemFn, Item, ReturnType, Signature, TraitItemFn, Type, Visibility, parse_quote};

pub fn expand(mut item: Item) -> TokenStream {
    match &mut item {
        Item::Fn(method) => open_range(&method.sig, &mut method.block),
        item => Methods.visit_item_mut(item),
    }
    item.into_token_stream()
}

struct Methods;

impl VisitMut for Methods {
    fn visit_trait_item_fn_mut(&mut self, method: &mut TraitItemFn) {
        // The unsafe ones are hooks within a call.
        if let Some(body) =
            method.default.as_mut().filter(|_| !matches!(method.sig.safety, syn::Safety::Unsafe(_)))
        {
            open_range(&method.sig, body);
        }
    }

    fn visit_impl_item_fn_mut(&mut self, method: &mut ImplItemFn) {
        if let Visibility::Public(_) = method.vis {
            open_range(&method.sig, &mut method.block);
        }
    }
}

/// Whatever does work can fail. An adaptor cannot, and a view that can does no work.
fn open_range(signature: &Signature, body: &mut Block) {
    if let ReturnType::Type(_, output) = &signature.output
        && let Type::Path(output) = &**output
        && output.path.segments.last().is_some_and(|last| last.ident == "Result")
        && !output.to_token_stream().to_string().contains("DeviceSlice")
    {
        let name = format!("impel::{}", signature.ident);
        body.stmts.insert(0, parse_quote!(let _range = crate::device::profile_call(#name);));
    }
}
