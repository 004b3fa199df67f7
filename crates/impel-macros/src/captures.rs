//! Finds what an operator takes from the code around it.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Error, Expr, ExprClosure, Ident, Pat, Result, UnOp, parse_quote};

use crate::callee::Callee;
use crate::twin::{MacroCall, assigns, bindings, is_same, is_variable};

/// A place outside the operator, and the name of its copy inside.
pub struct Capture {
    pub place: Expr,
    pub name: Ident,
    /// The variable that the place is part of.
    root: Ident,
    /// Present if the place is called.
    pub callee: Option<Callee>,
}

/// Lists the closure's free variables, each with its longest field path, and makes it use their copies.
pub fn extract(closure: &mut ExprClosure) -> Result<Vec<Capture>> {
    let mut finder = Finder::default();
    finder.visit_expr_closure_mut(closure);
    finder.error.map_or(Ok(finder.captures), Err)
}

#[derive(Default)]
struct Finder {
    in_scope: Vec<Ident>,
    captures: Vec<Capture>,
    /// The `use` items in scope, which the code around the operator cannot see.
    imports: Vec<TokenStream>,
    error: Option<Error>,
}

impl Finder {
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.in_scope.len();
        visit(self);
        self.in_scope.truncate(outer);
    }

    /// If `expr` is a path into a free variable, that variable.
    fn root<'a>(&self, expr: &'a Expr) -> Option<&'a Ident> {
        match expr {
            Expr::Path(path) if path.qself.is_none() => (path.path.get_ident())
                .filter(|name| is_variable(name) && !self.in_scope.iter().any(|known| is_same(known, name))),
            Expr::Field(syn::ExprField { base: inner, .. })
            | Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), expr: inner, .. })
            | Expr::Paren(syn::ExprParen { expr: inner, .. }) => self.root(inner),
            _ => None,
        }
    }

    /// The capture of `place`, to be called as `callee` if there is one.
    fn capture(&mut self, place: &Expr, root: Ident, callee: Option<Callee>) -> &Capture {
        let text = |place: &Expr| place.to_token_stream().to_string();
        let known = self.captures.iter().position(|known| {
            is_same(&known.root, &root)
                && text(&known.place) == text(place)
                && known.callee.is_some() == callee.is_some()
        });
        let number = known.unwrap_or(self.captures.len());
        let name = match place {
            Expr::Path(_) if root != "self" && callee.is_none() => root.clone(),
            _ => Ident::new(&format!("capture{number}"), Span::mixed_site().located_at(root.span())),
        };
        if known.is_none() {
            self.captures.push(Capture { place: place.clone(), name, root, callee });
        }
        &self.captures[number]
    }

    /// What `call` should call instead, if that may be an operator from outside.
    fn callee(&mut self, call: &syn::ExprCall) -> Option<Expr> {
        let root = self.root(&call.func)?.clone();
        let (place, name) = match &*call.func {
            Expr::Paren(inner) => (&*inner.expr, None),
            _ if self.imports.iter().any(|import| may_import(import.clone(), &root)) => return None,
            path => (path, Some(root.clone())),
        };
        let callee = Callee::new(self.captures.len(), name, call.args.len(), root.span())?;
        let Capture { name, callee, .. } = self.capture(place, root, Some(callee));
        Some(callee.as_ref()?.resolved(name))
    }

    /// rustc would refuse too, but with advice that cannot be followed.
    fn refuse_write(&mut self, place: &Expr) {
        match place {
            Expr::Index(syn::ExprIndex { expr: inner, .. })
            | Expr::Field(syn::ExprField { base: inner, .. }) => {
                self.refuse_write(inner);
            }
            _ if let Some(root) = self.root(place) => {
                let message = format!(
                    "an operator cannot change `{root}`, which it captures; return the value, or write through \
                     `iter_mut()`, `as_atomic()` or `as_shared()`"
                );
                self.error = Some(Error::new(root.span(), message));
            }
            _ => {}
        }
    }
}

impl VisitMut for Finder {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match &*expr {
            Expr::Assign(assign) => self.refuse_write(&assign.left),
            Expr::Binary(binary) if assigns(binary.op) => self.refuse_write(&binary.left),
            Expr::Reference(borrow) if borrow.mutability.is_some() => self.refuse_write(&borrow.expr),
            _ => {}
        }
        let Some(root) = self.root(expr).cloned() else { return visit_mut::visit_expr_mut(self, expr) };
        let name = &self.capture(expr, root, None).name;
        *expr = parse_quote!(#name);
    }

    fn visit_expr_call_mut(&mut self, call: &mut syn::ExprCall) {
        if let Some(callee) = self.callee(call) {
            *call.func = callee;
        } else if !matches!(*call.func, Expr::Path(_)) {
            self.visit_expr_mut(&mut call.func);
        }
        call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        if let Pat::Guard(guarded) = pattern {
            self.visit_pat_mut(&mut guarded.pat);
            return self.visit_expr_mut(&mut guarded.guard);
        }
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
        let outer = self.imports.len();
        self.imports.extend(block.stmts.iter().filter_map(|statement| match statement {
            syn::Stmt::Item(syn::Item::Use(import)) => Some(import.tree.to_token_stream()),
            _ => None,
        }));
        self.scoped(|this| visit_mut::visit_block_mut(this, block));
        self.imports.truncate(outer);
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        MacroCall::rewrite(call, |parsed| parsed.visit(self));
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
}

fn may_import(import: TokenStream, name: &Ident) -> bool {
    import.into_iter().any(|token| match token {
        TokenTree::Ident(word) => word == *name,
        TokenTree::Punct(sign) => sign.as_char() == '*',
        TokenTree::Group(group) => may_import(group.stream(), name),
        TokenTree::Literal(_) => false,
    })
}
