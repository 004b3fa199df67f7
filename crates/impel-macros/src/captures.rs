//! Finds what an operator takes from the code around it.

use proc_macro2::Span;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprClosure, Ident, Member, Pat, UnOp, parse_quote};

use crate::twin::{MacroCall, bindings, is_variable};

/// A place outside the operator, and the name of its copy inside.
pub struct Capture {
    pub place: Expr,
    pub name: Ident,
}

/// Lists the closure's free variables, each with its longest field path, and makes it use their copies.
pub fn extract(closure: &mut ExprClosure) -> Vec<Capture> {
    let mut finder = Finder::default();
    finder.visit_expr_closure_mut(closure);
    finder.captures
}

#[derive(Default)]
struct Finder {
    in_scope: Vec<Ident>,
    captures: Vec<Capture>,
}

impl Finder {
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.in_scope.len();
        visit(self);
        self.in_scope.truncate(outer);
    }

    /// If `expr` is a path into a free variable, the name for its copy.
    fn copy_name(&self, expr: &Expr) -> Option<Ident> {
        let renamed = |inner: &Expr, suffix: &str| {
            let base = self.copy_name(inner)?;
            let name = format!("{}_{suffix}", base.to_string().trim_start_matches("r#"));
            Some(Ident::new(&name, Span::mixed_site().located_at(base.span())))
        };
        match expr {
            Expr::Path(path) if path.qself.is_none() => {
                let name = path
                    .path
                    .get_ident()
                    .filter(|name| is_variable(name) && !self.in_scope.contains(name))?;
                Some(if name == "self" { Ident::new("this", name.span()) } else { name.clone() })
            }
            Expr::Field(field) => match &field.member {
                Member::Named(name) => renamed(&field.base, name.to_string().trim_start_matches("r#")),
                Member::Unnamed(index) => renamed(&field.base, &index.index.to_string()),
            },
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => renamed(&unary.expr, "target"),
            Expr::Paren(inner) => self.copy_name(&inner.expr),
            Expr::Group(inner) => self.copy_name(&inner.expr),
            _ => None,
        }
    }

    fn capture(&mut self, place: &Expr, mut name: Ident) -> Ident {
        let text = |place: &Expr| place.to_token_stream().to_string();
        if let Some(known) = self.captures.iter().find(|known| text(&known.place) == text(place)) {
            return Ident::new(known.name.to_string().trim_start_matches("r#"), name.span());
        }
        // `a.b_c` and `a_b.c` must not share a name.
        let is_path = !matches!(place, Expr::Path(_));
        if is_path && self.captures.iter().any(|known| known.name == name) {
            name = Ident::new(&format!("{name}_{}", self.captures.len()), name.span());
        }
        self.captures.push(Capture { place: place.clone(), name: name.clone() });
        name
    }
}

impl VisitMut for Finder {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let Some(name) = self.copy_name(expr) else { return visit_mut::visit_expr_mut(self, expr) };
        let name = self.capture(expr, name);
        if !matches!(expr, Expr::Path(path) if !path.path.is_ident("self")) {
            *expr = parse_quote!(#name);
        }
    }

    fn visit_expr_call_mut(&mut self, call: &mut syn::ExprCall) {
        if !matches!(*call.func, Expr::Path(_)) {
            self.visit_expr_mut(&mut call.func);
        }
        call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        self.in_scope.extend(bindings(pattern).into_iter().map(|binding| binding.ident));
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        self.visit_pat_mut(&mut local.pat);
    }

    fn visit_expr_let_mut(&mut self, binding: &mut syn::ExprLet) {
        self.visit_expr_mut(&mut binding.expr);
        self.visit_pat_mut(&mut binding.pat);
    }

    fn visit_expr_if_mut(&mut self, branch: &mut syn::ExprIf) {
        self.scoped(|this| {
            this.visit_expr_mut(&mut branch.cond);
            this.visit_block_mut(&mut branch.then_branch);
        });
        branch.else_branch.iter_mut().for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
    }

    fn visit_expr_for_loop_mut(&mut self, each: &mut syn::ExprForLoop) {
        self.visit_expr_mut(&mut each.expr);
        self.scoped(|this| {
            this.visit_pat_mut(&mut each.pat);
            this.visit_block_mut(&mut each.body);
        });
    }

    fn visit_expr_while_mut(&mut self, repeat: &mut syn::ExprWhile) {
        self.scoped(|this| visit_mut::visit_expr_while_mut(this, repeat));
    }

    fn visit_expr_closure_mut(&mut self, closure: &mut ExprClosure) {
        self.scoped(|this| visit_mut::visit_expr_closure_mut(this, closure));
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|this| visit_mut::visit_arm_mut(this, arm));
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        self.scoped(|this| visit_mut::visit_block_mut(this, block));
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        // A macro that does not parse is reported when the twin is made.
        let Ok(mut parsed) = MacroCall::parse(call) else { return };
        parsed.arguments.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
        parsed.arm.iter_mut().for_each(|arm| self.visit_arm_mut(arm));
        call.tokens = parsed.into_token_stream();
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
}
