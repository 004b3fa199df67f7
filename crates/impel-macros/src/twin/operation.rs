//! Unary and binary operators. A kernel's are all built in, and a user's go by their operands' types.

use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Error, Result, UnOp};

use super::{Both, Translator, code, language, method_name, onward};

/// Each sign, with its variant of `Operator`. For arithmetic, that is also the name of its trait.
pub const OPERATORS: [(&str, &str); 16] = [
    ("==", "Eq"),
    ("!=", "Ne"),
    ("<", "Lt"),
    ("<=", "Le"),
    (">", "Gt"),
    (">=", "Ge"),
    ("+", "Add"),
    ("-", "Sub"),
    ("*", "Mul"),
    ("/", "Div"),
    ("%", "Rem"),
    ("&", "BitAnd"),
    ("|", "BitOr"),
    ("^", "BitXor"),
    ("<<", "Shl"),
    (">>", "Shr"),
];

impl Translator {
    pub(super) fn unary(&mut self, unary: &syn::ExprUnary) -> Result<Both> {
        let (Both { witness, twin }, sign, language) = (self.value(&unary.expr)?, unary.op, language());
        let (method, built_in) = match sign {
            UnOp::Deref(_) => {
                let operand = self.admit("reference", witness, unary.expr.span());
                return Ok(Both { witness: quote!((#sign #operand)), twin: quote!(#twin.dereference()) });
            }
            UnOp::Neg(_) => (format_ident!("neg"), quote!(negate)),
            _ => (format_ident!("not"), quote!(not)),
        };
        if !self.is_user {
            return Ok(Both {
                witness: quote!((#sign (#witness))),
                twin: quote!(#language::#built_in(#twin)),
            });
        }
        let (slot, method) = (self.slot(sign.span()), method_name(&method));
        Ok(Both {
            witness: quote!((#sign #slot.note(#witness))),
            twin: quote_spanned!(sign.span()=> ::impel::__private::unary::<#method, _>(#slot, #twin)),
        })
    }

    pub(super) fn binary(&mut self, binary: &syn::ExprBinary) -> Result<Both> {
        let (language, sign, span) = (language(), binary.op, binary.op.span());
        let Both { witness: left, twin: place } = self.place(&binary.left)?;
        let a = self.read(&binary.left, place.clone());
        let Both { witness: right, twin: b } = self.value(&binary.right)?;
        if let BinOp::And(_) | BinOp::Or(_) = sign {
            let (join, second) =
                (if let BinOp::And(_) = sign { quote!(and) } else { quote!(or) }, code(quote!(Some(#b))));
            let twin = onward(quote!(#language::#join(#a, #second)));
            return Ok(Both { witness: quote!((#left #sign #right)), twin });
        }
        let (name, assigns) =
            operator_name(sign).ok_or_else(|| Error::new_spanned(sign, "this cannot run on a device"))?;
        let operator = format_ident!("{name}");
        let operator = quote!(#language::Operator::#operator);
        if !self.is_user {
            let twin = match assigns {
                true => quote!(#language::assign_with(#operator, #b, #place)),
                false => quote!(#language::operate(#operator, #a, #b)),
            };
            return Ok(Both { witness: quote!(((#left) #sign (#right))), twin });
        }

        let slot = self.slot(span);
        let method =
            method_name(&format_ident!("{}{}", name.to_lowercase(), if assigns { "_assign" } else { "" }));
        let compared = quote!((*#slot.first(&#left) #sign *#slot.second(&#right)));
        let (witness, call) = match name {
            "Eq" | "Ne" => (compared, quote_spanned!(span=> equal(#slot, #a, #b))),
            "Lt" | "Le" | "Gt" | "Ge" => (compared, quote_spanned!(span=> order(#slot, #operator, #a, #b))),
            _ if assigns => (
                quote!((*#slot.assigned(&mut #left) #sign #slot.right(#right))),
                quote_spanned!(span=> compound::<#method, _, _>(#slot, #b, #place)),
            ),
            _ => (
                quote!((#slot.left(#left) #sign #slot.right(#right))),
                quote_spanned!(span=> binary::<#method, _, _>(#slot, #a, #b)),
            ),
        };
        let twin = quote_spanned!(span=> ::impel::__private::#call);
        Ok(Both { witness, twin: if name == "Ne" { quote!((!#twin)) } else { twin } })
    }
}

/// Whether `sign` is `+=` or one of its kin.
pub fn assigns(sign: BinOp) -> bool {
    matches!(operator_name(sign), Some((_, true)))
}

/// The variant of `Operator`, and whether the sign assigns.
fn operator_name(sign: BinOp) -> Option<(&'static str, bool)> {
    let sign = sign.to_token_stream().to_string();
    let find = |sign: &str| OPERATORS.iter().find(|entry| entry.0 == sign).map(|entry| entry.1);
    find(&sign).map(|name| (name, false)).or_else(|| Some((find(sign.strip_suffix('=')?)?, true)))
}
