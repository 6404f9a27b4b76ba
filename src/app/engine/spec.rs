//! An option as UCI declares it, and its value.

use std::fmt;

/// Each with its default.
#[derive(Clone, Copy)]
pub enum OptionKind {
    Check(bool),
    Spin {
        default: u32,
        min: u32,
        max: u32,
    },
    /// A spin of up to this much either way, and 0 by default.
    Offset(i16),
    /// The first is the default.
    Combo(&'static [&'static str]),
    /// Empty by default.
    Text,
    Button,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Check(bool),
    Spin(u32),
    Offset(i16),
    /// The index of the choice.
    Combo(usize),
    Text(&'a str),
    Button,
}

#[derive(Clone, Copy)]
pub struct OptionSpec {
    pub name: &'static str,
    pub kind: OptionKind,
}

impl OptionSpec {
    pub fn parse<'a>(&self, text: &'a str) -> Result<Value<'a>, String> {
        let refusal = |wanted: &str| format!("{} must be {wanted}, not {text:?}", self.name);
        match self.kind {
            OptionKind::Check(_) => {
                let value = text.to_lowercase().parse().map_err(|_| refusal("true or false"));
                value.map(Value::Check)
            }
            OptionKind::Spin { min, max, .. } => {
                let number = text.parse().ok().filter(|number| (min..=max).contains(number));
                number.map(Value::Spin).ok_or_else(|| refusal(&format!("from {min} to {max}")))
            }
            OptionKind::Offset(most) => {
                let number = text.parse().ok().filter(|number| (-most..=most).contains(number));
                number.map(Value::Offset).ok_or_else(|| refusal(&format!("from -{most} to {most}")))
            }
            OptionKind::Combo(choices) => {
                let choice = choices.iter().position(|choice| choice.eq_ignore_ascii_case(text));
                let wanted = || format!("one of {}", choices.join(", "));
                choice.map(Value::Combo).ok_or_else(|| refusal(&wanted()))
            }
            OptionKind::Text => Ok(Value::Text(if text == "<empty>" { "" } else { text })),
            OptionKind::Button => Ok(Value::Button),
        }
    }
}

impl fmt::Display for OptionSpec {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "option name {} type ", self.name)?;
        match self.kind {
            OptionKind::Check(default) => write!(out, "check default {default}"),
            OptionKind::Spin { default, min, max } => {
                write!(out, "spin default {default} min {min} max {max}")
            }
            OptionKind::Combo(choices) => {
                write!(out, "combo default {} var {}", choices[0], choices.join(" var "))
            }
            OptionKind::Offset(most) => write!(out, "spin default 0 min -{most} max {most}"),
            OptionKind::Text => write!(out, "string default <empty>"),
            OptionKind::Button => write!(out, "button"),
        }
    }
}
