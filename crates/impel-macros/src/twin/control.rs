//! Blocks, branches and loops.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Arm, Block, Expr, Ident, Item, Lifetime, Local, Pat, PatIdent, Result, Stmt, parse_quote};

use super::{
    Both, Exit, ExitKind, Translator, bindings, code, code_of, is_same, is_variable, language, local, onward,
    unsupported,
};

impl Translator {
    /// An expression whose twin is a `Flow`.
    pub(super) fn flow(&mut self, expr: &Expr) -> Result<Both> {
        let Both { witness, twin } = self.value(expr)?;
        Ok(Both { witness, twin: quote!(Some(#twin)) })
    }

    pub(super) fn control(&mut self, expr: &Expr) -> Result<Both> {
        let language = language();
        let unit = quote!(#language::Value::unit());
        let (witness, flow) = match expr {
            Expr::Block(syn::ExprBlock { label, block, .. }) => {
                let Both { witness, twin } =
                    self.leavable(ExitKind::Block, name(label), |this| this.block(block))?;
                (quote!(#label #witness), twin)
            }
            Expr::If(branch) => {
                let otherwise =
                    branch.else_branch.as_ref().map_or(parse_quote!({}), |(_, rest)| (**rest).clone());
                let then = &branch.then_branch;
                if let Expr::Let(syn::ExprLet { pat, expr, .. }) = &*branch.cond {
                    return self.control(&parse_quote!(match (#expr) { #pat => #then, _ => #otherwise }));
                }
                if let Expr::Binary(syn::ExprBinary { left, right, .. }) = &*branch.cond
                    && has_let(&branch.cond)
                {
                    let rest = quote!(if #right #then else #otherwise);
                    return self.control(&parse_quote!(if #left { #rest } else #otherwise));
                }
                let Both { witness: test, twin: condition } = self.value(&branch.cond)?;
                let Both { witness: a, twin: then } = self.scoped(|this| this.block(then))?;
                let Both { witness: b, twin: otherwise } = self.flow(&otherwise)?;
                let twin = match branch.else_branch {
                    Some(_) => if_else(condition, then, otherwise),
                    None => if_then(condition, then),
                };
                (quote!(if (#test) #a else { #b }), twin)
            }
            Expr::Match(choice) => {
                let (Both { witness: subject, twin: place }, name) =
                    (self.place(&choice.expr)?, local("subject"));
                let Both { witness, twin } = self.arms(&choice.arms, &name)?;
                (quote!(match (#subject) { #witness }), quote!({ let #name = #place; #twin }))
            }
            Expr::While(syn::ExprWhile { label, cond, body, .. }) => {
                return self.control(&parse_quote!(#label loop { if #cond #body else { break } }));
            }
            Expr::Loop(syn::ExprLoop { label, body, .. }) => {
                let Both { witness, twin } = self.leavable(ExitKind::Loop, name(label), |this| {
                    let Both { witness, twin } = this.turn(label, body)?;
                    let turn = code(twin);
                    Ok(Both { witness, twin: quote!(#language::endless(#turn)) })
                })?;
                (quote!(#label loop #witness), twin)
            }
            Expr::ForLoop(syn::ExprForLoop { label, pat, expr, body, .. }) => {
                let (Both { witness: source, twin: items }, item) = (self.argument(expr)?, local("item"));
                let (source, bindings) =
                    (self.admit("iterable", source, expr.span()), self.bind(pat, quote!(#item))?);
                let Both { witness, twin } = self.leavable(ExitKind::Loop, name(label), |this| {
                    let Both { witness, twin } = this.turn(label, body)?;
                    let turn = code_of(quote!(#item: #language::Value), quote!({ #bindings #twin }));
                    Ok(Both { witness, twin: quote!(#language::for_in(#items, &#turn)) })
                })?;
                (quote!(#label for #pat in #source #witness), twin)
            }
            Expr::Continue(syn::ExprContinue { label, .. }) => {
                let exit = self.exit(expr, |exit| exit.kind == ExitKind::Turn && is_named(exit, label))?;
                (quote!(continue #label), quote!(#exit.leave(#unit)))
            }
            Expr::Break(syn::ExprBreak { label, expr: value, .. }) => {
                let exit = self.exit(expr, |exit| match exit.kind {
                    ExitKind::Loop => is_named(exit, label),
                    ExitKind::Block => label.is_some() && is_named(exit, label),
                    _ => false,
                })?;
                let Both { witness, twin } = self.carried(value)?;
                (quote!(break #label #witness), quote!(#exit.leave(#twin)))
            }
            Expr::Return(syn::ExprReturn { expr: value, .. }) => {
                let exit = self.exit(expr, |exit| exit.kind == ExitKind::Function)?;
                let Both { witness, twin } = self.carried(value)?;
                (quote!(return #witness), quote!(#exit.leave(#twin)))
            }
            Expr::Let(_) => return unsupported(expr, "`let` in a guard"),
            Expr::Unsafe(block) => return unsupported(block.unsafe_token, "`unsafe`"),
            Expr::Try(attempt) => {
                let Both { witness, twin } = self.question(expr, &attempt.expr)?;
                (witness, twin)
            }
            _ => return unsupported(expr, "this expression"),
        };
        Ok(Both { witness: quote!((#witness)), twin: onward(flow) })
    }

    /// Translates something that `break`, `continue` or `return` may leave. Its twin is a `Flow`.
    pub(super) fn leavable(
        &mut self,
        kind: ExitKind,
        label: Option<Lifetime>,
        translate: impl FnOnce(&mut Self) -> Result<Both>,
    ) -> Result<Both> {
        let (language, name) = (language(), exit_name(self.exits.len()));
        self.exits.push(Exit { kind, label, is_used: false });
        let Both { witness, twin } = translate(self)?;
        if self.exits.pop().is_none_or(|exit| !exit.is_used) {
            return Ok(Both { witness, twin });
        }
        let body = code_of(quote!(#name: #language::Exit), twin);
        Ok(Both { witness, twin: quote!(#language::labelled(&#body)) })
    }

    pub(super) fn exit(&mut self, jump: &Expr, is_target: impl Fn(&Exit) -> bool) -> Result<Ident> {
        let Some(depth) = self.exits.iter().rposition(is_target) else {
            return unsupported(jump, "a jump out of the operator");
        };
        self.exits[depth].is_used = true;
        Ok(exit_name(depth))
    }

    fn carried(&mut self, value: &Option<Box<Expr>>) -> Result<Both> {
        let language = language();
        let nothing = Both { witness: quote!(), twin: quote!(#language::Value::unit()) };
        value.as_ref().map_or(Ok(nothing), |value| self.value(value))
    }

    fn turn(&mut self, label: &Option<syn::Label>, body: &Block) -> Result<Both> {
        self.leavable(ExitKind::Turn, name(label), |this| this.block(body))
    }

    fn arms(&mut self, arms: &[Arm], subject: &Ident) -> Result<Both> {
        let Some((Arm { pat, body, .. }, rest)) = arms.split_first() else {
            return Ok(Both { witness: quote!(), twin: quote!(None) });
        };
        let (pat, guard) = match pat {
            Pat::Guard(guarded) => (&*guarded.pat, Some(&guarded.guard)),
            pat => (pat, None),
        };
        let outer = self.variables.len();
        let bindings = self.bind(pat, quote!(#subject))?;
        let (mut pattern, mut test) = (quote!(#pat), self.test(pat, quote!(#subject))?);
        if let Some(guard) = guard {
            let Both { witness, twin } = self.value(guard)?;
            pattern.extend(quote!(if #witness));
            test = Some(super::pattern::both_hold(test, quote!({ #bindings #twin })));
        }
        let Both { witness, twin } = self.flow(body)?;
        self.variables.truncate(outer);
        let Both { witness: later_arms, twin: otherwise } = self.arms(rest, subject)?;
        let taken = quote!({ #bindings #twin });
        let twin = match test {
            // rustc has checked that the arms are exhaustive.
            Some(test) if !rest.is_empty() => if_else(test, taken, otherwise),
            _ => taken,
        };
        Ok(Both { witness: quote!(#pattern => #witness, #later_arms), twin })
    }

    /// A block, whose twin is a `Flow`.
    fn block(&mut self, block: &Block) -> Result<Both> {
        let (language, mut witnesses, mut twins) = (language(), TokenStream::new(), TokenStream::new());
        let mut result = quote!(#language::Value::unit());
        for (index, statement) in block.stmts.iter().enumerate() {
            let (Both { witness, twin }, semicolon) = match statement {
                Stmt::Expr(expr, semicolon) => (self.value(expr)?, *semicolon),
                Stmt::Macro(call) => (self.macro_call(&call.mac)?, call.semi_token),
                Stmt::Local(binding) => (self.binding(binding)?, Some(binding.semi_token)),
                Stmt::Item(item @ (Item::Const(_) | Item::Use(_))) => {
                    witnesses.extend(quote!(#item));
                    twins.extend(quote!(#item));
                    continue;
                }
                Stmt::Item(item) => return unsupported(item, "an item other than `const` or `use`"),
            };
            if semicolon.is_none() && index + 1 == block.stmts.len() {
                witnesses.extend(witness);
                result = twin;
            } else {
                witnesses.extend(quote!(#witness;));
                twins.extend(quote!(#twin;));
            }
        }
        Ok(Both { witness: quote!({ #witnesses }), twin: quote!({ #twins Some(#result) }) })
    }

    fn binding(&mut self, Local { pat, init, .. }: &Local) -> Result<Both> {
        let (language, subject) = (language(), local("subject"));
        let Some(init) = init else {
            let declared = bindings(pat);
            let names = declared.iter().map(|binding| &binding.ident);
            let twin = quote!(#(let #names = #language::Value::unset();)*);
            self.unset.extend(declared.iter().map(|binding| binding.ident.unraw()));
            self.variables.extend(declared);
            return Ok(Both { witness: quote!(let #pat), twin });
        };
        let Both { witness, twin } = match &*init.expr {
            borrow @ Expr::Reference(_) => self.argument(borrow)?,
            other => self.place(other)?,
        };
        let mut witness = quote!(let #pat = #witness);
        if let Pat::Ident(binding @ PatIdent { by_ref: None, subpat: None, ident, .. }) = pat
            && is_variable(ident)
            && init.diverge.is_none()
        {
            let (value, place) =
                (self.read(&init.expr, twin), binding.mutability.map(|_| quote!(.variable())));
            self.variables.push(binding.clone());
            return Ok(Both { witness, twin: quote!(let #ident = #value #place) });
        }
        let mut twin = quote!(let #subject = #twin;);
        if let Some((_, otherwise)) = &init.diverge {
            let Both { witness: diverges, twin: flow } = self.flow(otherwise)?;
            let test = self.test(pat, quote!(#subject))?;
            witness.extend(quote!(else { #diverges }));
            let leaves = test.map(|test| onward(if_then(quote!(!#test), flow))).into_iter();
            twin.extend(quote!(#(#leaves;)*));
        }
        twin.extend(self.bind(pat, quote!(#subject))?);
        Ok(Both { witness, twin })
    }
}

fn if_then(condition: TokenStream, then: TokenStream) -> TokenStream {
    let (language, then) = (language(), code(then));
    quote!(#language::if_then(#condition, #then))
}

pub(super) fn if_else(condition: TokenStream, then: TokenStream, otherwise: TokenStream) -> TokenStream {
    let (language, then, otherwise) = (language(), code(then), code(otherwise));
    quote!(#language::if_else(#condition, #then, #otherwise))
}

/// Whether `condition` is a `let`, or a chain of `&&` with one in it.
fn has_let(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(binary) => has_let(&binary.left) || has_let(&binary.right),
        other => matches!(other, Expr::Let(_)),
    }
}

fn name(label: &Option<syn::Label>) -> Option<Lifetime> {
    label.as_ref().map(|label| label.name.clone())
}

fn is_named(exit: &Exit, label: &Option<Lifetime>) -> bool {
    label
        .as_ref()
        .is_none_or(|label| exit.label.as_ref().is_some_and(|own| is_same(&own.ident, &label.ident)))
}

fn exit_name(depth: usize) -> Ident {
    local(&format!("exit{depth}"))
}
