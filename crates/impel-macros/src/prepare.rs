//! Rewrites what the CPU's code and its twin would otherwise read differently.

use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Error, Expr, Macro, Result, parse_quote};

use crate::twin::{MacroCall, is_variable, local};

/// The methods of `std` whose last argument is a function of one parameter, and of two.
const HIGHER_ORDER: [&str; 2] = [
    "all and_then any filter filter_map find find_map for_each is_none_or is_ok_and is_some_and map map_err map_or \
     map_or_else map_while max_by_key min_by_key partition_point position skip_while sort_by_key \
     sort_unstable_by_key take_while",
    "fold is_sorted_by max_by min_by reduce sort_by sort_unstable_by",
];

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

    /// A twin can call a function but cannot hold one, so `.map(f32::abs)` is given a closure.
    fn visit_expr_method_call_mut(&mut self, call: &mut syn::ExprMethodCall) {
        visit_mut::visit_expr_method_call_mut(self, call);
        let listed = HIGHER_ORDER.iter().position(|names| names.split(' ').any(|name| call.method == name));
        if let (Some(last), Some(argument)) = (listed, call.args.last_mut())
            && is_surely_function(argument)
        {
            let parameters = &[local("a"), local("b")][..=last];
            *argument = parse_quote!(|#(#parameters),*| #argument(#(#parameters),*));
        }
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

/// A name on its own could be a variable's.
fn is_surely_function(expr: &Expr) -> bool {
    let Expr::Path(syn::ExprPath { path, qself, .. }) = expr else { return false };
    let is_long = qself.is_some() || path.segments.len() > 1;
    path.is_ident("Some") || is_long && path.segments.last().is_some_and(|last| is_variable(&last.ident))
}

/// A macro's arguments on one line, spaced as in the source if that has them.
pub fn as_written(call: &Macro) -> String {
    let source = call.delimiter.span().join().source_text().filter(|text| !text.contains('$'));
    let inside = source.as_ref().and_then(|text| text.strip_prefix('(')?.strip_suffix(')'));
    let text = inside.map_or_else(|| call.tokens.to_string(), str::to_owned);
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
