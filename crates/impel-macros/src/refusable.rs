//! `#[refusable]`, which lets a test fail any call of the simulator's.

use syn::{ImplItem, ItemImpl, ReturnType, Type, parse_quote};

pub(crate) fn expand(mut block: ItemImpl) -> ItemImpl {
    for item in &mut block.items {
        if let ImplItem::Fn(method) = item
            && let ReturnType::Type(_, output) = &method.sig.output
            && let Type::Path(output) = &**output
            && output.path.segments.last().is_some_and(|name| name.ident == "Result")
        {
            let name = method.sig.ident.to_string();
            method.block.stmts.insert(0, parse_quote!(crate::device::unless_refused(#name)?;));
        }
    }
    block
}
