//! `assert!`, `panic!` and their kin, `matches!` and `dbg!`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Arm, Error, Expr, Lit, Macro, Result, Token, parse_quote};

use super::{Both, Translator, language, local, onward, unsupported};
use crate::prepare::as_written;

/// The arguments of a macro that an operator may use.
pub struct MacroCall {
    pub name: String,
    pub arguments: Vec<Expr>,
    /// The pattern and guard of `matches!`.
    pub arm: Option<Arm>,
}

impl MacroCall {
    /// Changes the arguments of `call`. If they do not parse, that is reported when the twin is made.
    pub fn rewrite(call: &mut Macro, change: impl FnOnce(&mut Self)) {
        if let Ok(mut parsed) = Self::parse(call) {
            change(&mut parsed);
            call.tokens = parsed.into_token_stream();
        }
    }

    pub fn visit(&mut self, visitor: &mut impl VisitMut) {
        self.arguments.iter_mut().for_each(|argument| visitor.visit_expr_mut(argument));
        self.arm.iter_mut().for_each(|arm| visitor.visit_arm_mut(arm));
    }

    fn parse(call: &Macro) -> Result<Self> {
        let name = name(call);
        if name != "matches" {
            let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
            return Ok(Self { name, arguments: arguments.into_iter().collect(), arm: None });
        }
        call.parse_body_with(|input: ParseStream| {
            let (subject, _) = (input.parse()?, input.parse::<Token![,]>()?);
            let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
            let guard =
                input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<Expr>()).transpose()?.into_iter();
            input.parse::<Option<Token![,]>>()?;
            Ok(Self {
                name,
                arguments: vec![subject],
                arm: Some(parse_quote!(#pattern #(if #guard)* => true,)),
            })
        })
    }
}

impl ToTokens for MacroCall {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let arguments = &self.arguments;
        tokens.extend(quote!(#(#arguments),*));
        if let Some(Arm { pat, .. }) = &self.arm {
            tokens.extend(quote!(, #pat));
        }
    }
}

impl Translator {
    pub(super) fn macro_call(&mut self, call: &Macro) -> Result<Both> {
        let (language, name) = (language(), name(call));
        let (sign, operands) = match name.trim_start_matches("debug_") {
            "assert" => (quote!(), 1),
            "assert_eq" => (quote!(==), 2),
            "assert_ne" => (quote!(!=), 2),
            "panic" | "unreachable" | "matches" => (quote!(), 0),
            "dbg" => return self.debug(call),
            _ => return unsupported(&call.path, &format!("`{name}!`")),
        };
        let MacroCall { arguments, arm, .. } = MacroCall::parse(call)?;
        if let (Some(arm), Some(subject)) = (arm, arguments.first()) {
            return self.control(&parse_quote!(match (#subject) { #arm _ => false }));
        }
        let Some((operands, message)) = arguments.split_at_checked(operands) else {
            return Err(Error::new_spanned(call, "this needs more arguments"));
        };
        let (preamble, message) = match (&name[..], message.first().map(template)) {
            ("panic", message) => (String::new(), message.or(Some("explicit panic".into()))),
            ("unreachable", message) => ("internal error: entered unreachable code".into(), message),
            (_, message) if operands.len() == 2 => (format!("assertion `left {sign} right` failed"), message),
            (_, message) => (String::new(), message),
        };
        let cause = match message {
            Some(message) if preamble.is_empty() => quote!(#message),
            Some(message) => quote!(concat!(#preamble, ": ", #message)),
            None => quote!(#preamble),
        };
        let condition = match operands {
            [] => {
                return Ok(Both {
                    witness: quote!((loop {})),
                    twin: onward(quote!(#language::fail(#cause, &[]))),
                });
            }
            [left, right] => parse_quote!((#left) #sign (#right)),
            _ => operands[0].clone(),
        };
        let Both { witness, twin } = self.value(&condition)?;
        let is_on = if name.starts_with("debug_") { quote!(cfg!(debug_assertions)) } else { quote!(true) };
        let twin = quote!(({
            if #is_on {
                #language::fail_if(!#twin, #cause, &[]);
            }
            #language::Value::unit()
        }));
        Ok(Both { witness: quote!((if (#witness) {})), twin })
    }

    fn debug(&mut self, call: &Macro) -> Result<Both> {
        let [argument] = &MacroCall::parse(call)?.arguments[..] else {
            return Err(Error::new_spanned(
                call,
                "on a device, `dbg!` takes one value, which may be a tuple",
            ));
        };
        let (language, value, text) = (language(), local("value"), as_written(call));
        let Both { witness, twin } = self.value(argument)?;
        let label = quote_spanned!(call.path.span()=> concat!("[", file!(), ":", line!(), ":", column!(), "] ", #text, " = "));
        let twin = quote!(({
            let #value = #twin;
            #language::print(#label, #value);
            #value
        }));
        Ok(Both { witness, twin })
    }
}

fn name(call: &Macro) -> String {
    call.path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

/// A message as it was written. A GPU does not format, and `{0}` and `{1}` mean something else in a cause.
fn template(message: &Expr) -> String {
    match message {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => {
            text.value().replace("{{", "{").replace("}}", "}").replace("{0}", "{}").replace("{1}", "{}")
        }
        other => other.to_token_stream().to_string(),
    }
}
