//! Rewrites what the CPU's code and its twin would otherwise read differently.

use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Error, Expr, Macro, Result, parse_quote};

use crate::twin::MacroCall;

/// Prepares the code that `visit` shows to the visitor.
pub fn prepare(visit: impl FnOnce(&mut Preparer)) -> Result<()> {
    let mut preparer = Preparer(Ok(()));
    visit(&mut preparer);
    preparer.0
}

pub struct Preparer(Result<()>);

impl VisitMut for Preparer {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        // rustc ignores the invisible group around an `$expr` that has passed through a procedural macro.
        // Without one, syn prints the parentheses that are needed.
        while let Expr::Group(group) = expr {
            *expr = (*group.expr).clone();
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_attribute_mut(&mut self, attribute: &mut Attribute) {
        if attribute.path().is_ident("cfg") {
            let message = "`#[cfg]` cannot be used inside device code; put it on a whole function";
            self.0 = Err(Error::new_spanned(attribute, message));
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let written = as_written(call);
        MacroCall::rewrite(call, |parsed| {
            parsed.visit(self);
            // The message would show the names that captures and `self` are given later.
            if parsed.name.ends_with("assert") && parsed.arguments.len() == 1 {
                let message = format!("assertion failed: {written}").replace('{', "{{").replace('}', "}}");
                parsed.arguments.push(parse_quote!(#message));
            }
        });
    }
}

/// A macro's arguments on one line, spaced as in the source if that has them.
pub fn as_written(call: &Macro) -> String {
    let source = call.delimiter.span().join().source_text().filter(|text| !text.contains('$'));
    let inside = source.as_ref().and_then(|text| text.strip_prefix('(')?.strip_suffix(')'));
    let text = inside.map_or_else(|| call.tokens.to_string(), str::to_owned);
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
