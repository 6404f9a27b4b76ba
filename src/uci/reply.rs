//! What an engine says to a GUI.

use std::fmt;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Score {
    Centipawns(i32),
    /// In moves, and negative when the engine is the one mated.
    Mate(i32),
}

/// One variation of a search in progress.
pub struct Info {
    pub depth: u32,
    pub deepest_ply: usize,
    /// From 1.
    pub rank: usize,
    pub score: Score,
    pub is_lower_bound: bool,
    /// Thousandths of a win, a draw and a loss.
    pub outlook: Option<[u32; 3]>,
    pub nodes: u64,
    pub elapsed: Duration,
    pub table_fullness: u32,
    pub tablebase_hits: u64,
    pub moves: Vec<String>,
}

impl fmt::Display for Info {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { depth, deepest_ply, rank, nodes, table_fullness, tablebase_hits, .. } = self;
        write!(out, "info depth {depth} seldepth {deepest_ply} multipv {rank} score ")?;
        match self.score {
            Score::Centipawns(score) => write!(out, "cp {score}")?,
            Score::Mate(moves) => write!(out, "mate {moves}")?,
        }
        if self.is_lower_bound {
            write!(out, " lowerbound")?;
        }
        if let Some([win, draw, loss]) = self.outlook {
            write!(out, " wdl {win} {draw} {loss}")?;
        }
        let speed = (*nodes as f64 / self.elapsed.as_secs_f64().max(1e-6)) as u64;
        write!(
            out,
            " nodes {nodes} nps {speed} hashfull {table_fullness} tbhits {tablebase_hits}"
        )?;
        write!(out, " time {}", self.elapsed.as_millis())?;
        if self.moves.is_empty() { Ok(()) } else { write!(out, " pv {}", self.moves.join(" ")) }
    }
}

/// Each with its default.
#[derive(Clone, Copy)]
pub enum OptionKind {
    Check(bool),
    Spin {
        default: u32,
        min: u32,
        max: u32,
    },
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
            OptionKind::Combo(choices) => {
                let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(text));
                let wanted = || format!("one of {}", choices.join(", "));
                choice.map(|choice| Value::Text(choice)).ok_or_else(|| refusal(&wanted()))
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
            OptionKind::Text => write!(out, "string default <empty>"),
            OptionKind::Button => write!(out, "button"),
        }
    }
}

/// As much of a line as a match needs.
#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Name(String),
    Option(String),
    UciOk,
    Note(String),
    ReadyOk,
    /// Of the best variation.
    Score {
        score: Score,
        depth: Option<u32>,
    },
    BestMove(String),
}

impl Reply {
    pub fn parse(line: &str) -> Option<Self> {
        let words: Vec<_> = line.split_whitespace().collect();
        let until = |words: &[&str], end| -> Vec<String> {
            words.iter().take_while(|&&word| word != end).map(|&word| word.into()).collect()
        };
        match &words[..] {
            ["id", "name", name @ ..] => Some(Self::Name(name.join(" "))),
            ["option", "name", rest @ ..] => Some(Self::Option(until(rest, "type").join(" "))),
            ["uciok", ..] => Some(Self::UciOk),
            ["readyok", ..] => Some(Self::ReadyOk),
            ["bestmove", rest @ ..] => {
                Some(Self::BestMove(rest.first().unwrap_or(&"").to_string()))
            }
            ["info", "string", text @ ..] => Some(Self::Note(text.join(" "))),
            ["info", rest @ ..] => {
                let words = until(rest, "string");
                let after = |key: &str| -> Option<i32> {
                    words.windows(2).find(|pair| pair[0] == key)?[1].parse().ok()
                };
                let score = after("cp").map(Score::Centipawns).or(after("mate").map(Score::Mate))?;
                let depth = after("depth").and_then(|depth| depth.try_into().ok());
                (after("multipv").unwrap_or(1) <= 1).then_some(Self::Score { score, depth })
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_best_variations_score_is_taken() {
        let score = Some(Reply::Score { score: Score::Mate(-3), depth: Some(9) });
        assert_eq!(Reply::parse("info depth 9 multipv 1 score mate -3 pv e2e4"), score);
        for line in
            ["info multipv 2 score cp 5", "info depth 1 string score cp 5", "info score cp", ""]
        {
            assert_eq!(Reply::parse(line), None, "{line}");
        }
    }
}
