//! What an engine says to a GUI.

use crate::search::Score;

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
