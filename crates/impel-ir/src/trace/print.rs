//! What `dbg!` becomes.

use super::control::branch;
use super::place::{ERROR, HAS_VALUE, VALUE};
use super::threads::synchronize;
use super::value::{Node, Value};
use crate::{Member, Operand, Statement};

/// CUDA's `printf` takes 32 values, and a 128-bit integer is two.
const MOST_SCALARS: usize = 16;

/// Prints a line with `label` and then `value`, without the names of its types.
pub fn print(label: &str, value: Value) {
    let value = value.target().read();
    let Some(has_value) = value.find_field(HAS_VALUE) else { return print_parts(label, Some(value), "") };
    let error = value.find_field(ERROR);
    let arm = |name: &str, inside: Option<Value>| {
        let (open, close) = if inside.is_some() { ("(", ")") } else { ("", "") };
        print_parts(&format!("{label}{name}{open}"), inside, close);
        Some(Value::unit())
    };
    let (present, absent) = if error.is_some() { ("Ok", "Err") } else { ("Some", "None") };
    branch(has_value, &|| arm(present, Some(value.field(VALUE))), &|| arm(absent, error));
}

fn print_parts(before: &str, value: Option<Value>, after: &str) {
    let mut line = Line { texts: vec![before.to_owned()], values: Vec::new() };
    value.into_iter().for_each(|value| line.value(value));
    line.text(after);
    synchronize(Statement::Print { texts: line.texts, values: line.values });
}

struct Line {
    texts: Vec<String>,
    values: Vec<Operand>,
}

impl Line {
    fn text(&mut self, text: &str) {
        self.texts[self.values.len()].push_str(text);
    }

    fn value(&mut self, value: Value) {
        let value = value.target().read();
        match value.node() {
            Node::Scalar(operand) if self.values.len() < MOST_SCALARS => {
                self.values.push(operand);
                self.texts.push(String::new());
            }
            Node::Record(_) if value.is_tagged() => self.text(".."),
            Node::Record(fields) => {
                let label =
                    |member| if let Member::Name(name) = member { format!("{name}: ") } else { "".into() };
                let brackets =
                    if let Some((Member::Name(_), _)) = fields.first() { ["{ ", " }"] } else { ["(", ")"] };
                self.list(brackets, fields.iter().map(|&(member, field)| (label(member), field)));
            }
            Node::Array(_) => {
                self.list(["[", "]"], value.items().into_iter().map(|item| (String::new(), item)))
            }
            Node::Slice { len, .. } => self.list(["[_; ", "]"], [(String::new(), len)].into_iter()),
            _ => self.text(".."),
        }
    }

    fn list(&mut self, [open, close]: [&str; 2], parts: impl Iterator<Item = (String, Value)>) {
        self.text(open);
        for (index, (label, part)) in parts.enumerate() {
            self.text(if index == 0 { "" } else { ", " });
            if self.values.len() == MOST_SCALARS {
                self.text("..");
                break;
            }
            self.text(&label);
            self.value(part);
        }
        self.text(close);
    }
}
