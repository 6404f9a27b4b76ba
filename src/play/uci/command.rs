//! What a GUI says to an engine.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Uci,
    IsReady,
    SetOption {
        name: String,
        value: String,
    },
    NewGame,
    /// No FEN stands for the standard start.
    Position {
        fen: Option<String>,
        moves: Vec<String>,
    },
    /// A `position` that names none.
    GarbledPosition,
    Go(Go),
    Stop,
    PonderHit,
    Quit,
}

/// Times are in milliseconds, and pairs have White's first. A negative number is read as zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Go {
    pub times: [Option<u64>; 2],
    pub increments: [Option<u64>; 2],
    pub moves_to_go: Option<u64>,
    pub depth: Option<u64>,
    pub nodes: Option<u64>,
    pub mate: Option<u64>,
    pub move_time: Option<u64>,
    pub infinite: bool,
    pub ponder: bool,
    pub search_moves: Vec<String>,
    /// What could not be understood.
    pub faults: Vec<String>,
}

impl Go {
    fn numbers(&mut self) -> [(&'static str, &mut Option<u64>); 9] {
        let Self { times: [wtime, btime], increments: [winc, binc], .. } = self;
        [
            ("wtime", wtime),
            ("btime", btime),
            ("winc", winc),
            ("binc", binc),
            ("movestogo", &mut self.moves_to_go),
            ("depth", &mut self.depth),
            ("nodes", &mut self.nodes),
            ("mate", &mut self.mate),
            ("movetime", &mut self.move_time),
        ]
    }

    fn parse(words: &[&str]) -> Self {
        let mut go = Self::default();
        let (mut words, mut lists_moves) = (words.iter().copied().peekable(), false);
        while let Some(word) = words.next() {
            let named = go.numbers().into_iter().find(|(name, _)| *name == word);
            if let Some((_, slot)) = named {
                // Some GUIs send fractions.
                let number = |text: &str| text.parse::<f64>().ok().filter(|x| x.is_finite());
                *slot =
                    words.next_if(|text| number(text).is_some()).and_then(number).map(|x| x as u64);
                if slot.is_none() {
                    go.faults.push(format!("{word} needs a number"));
                }
                continue;
            }
            match word {
                "infinite" => go.infinite = true,
                "ponder" => go.ponder = true,
                "searchmoves" => lists_moves = true,
                _ if lists_moves => go.search_moves.push(word.into()),
                _ => go.faults.push(format!("{word} is unknown")),
            }
        }
        go
    }
}

/// The words before `keyword`, and those after it.
fn split_at_word<'a>(words: &'a [&'a str], keyword: &str) -> (&'a [&'a str], &'a [&'a str]) {
    let index = words.iter().position(|word| word.eq_ignore_ascii_case(keyword));
    index.map_or((words, &[]), |index| (&words[..index], &words[index + 1..]))
}

impl Command {
    /// As the protocol asks, unknown words before a command are passed over. `None` is for a line
    /// that needs no action.
    pub fn parse(line: &str) -> Result<Option<Self>, String> {
        let words: Vec<_> = line.split_whitespace().collect();
        for (index, &word) in words.iter().enumerate() {
            let rest = &words[index + 1..];
            return Ok(Some(match word {
                "uci" => Self::Uci,
                "isready" => Self::IsReady,
                "ucinewgame" => Self::NewGame,
                "stop" => Self::Stop,
                "ponderhit" => Self::PonderHit,
                "quit" => Self::Quit,
                "go" => Self::Go(Go::parse(rest)),
                "position" => Self::position(rest),
                "setoption" => Self::set_option(line, rest)?,
                "debug" | "register" => return Ok(None),
                _ => continue,
            }));
        }
        words.first().map_or(Ok(None), |word| Err(format!("unknown command {word}")))
    }

    fn position(words: &[&str]) -> Self {
        let (start, moves) = split_at_word(words, "moves");
        let fen = match start {
            ["startpos"] => None,
            ["fen", fields @ ..] => Some(fields.join(" ")),
            _ => return Self::GarbledPosition,
        };
        Self::Position { fen, moves: moves.iter().map(|&word| word.into()).collect() }
    }

    fn set_option(line: &str, words: &[&str]) -> Result<Self, String> {
        let (name, value) = split_at_word(split_at_word(words, "name").1, "value");
        if name.is_empty() {
            return Err("setoption needs a name".into());
        }
        // Cut from the line, since a path may hold several spaces in a row.
        let value =
            value.first().map_or("", |word| &line[word.as_ptr().addr() - line.as_ptr().addr()..]);
        Ok(Self::SetOption { name: name.join(" "), value: value.trim_end().into() })
    }
}

impl fmt::Display for Command {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let listed = |keyword: &str, words: &[String]| match words {
            [] => String::new(),
            _ => format!(" {keyword} {}", words.join(" ")),
        };
        match self {
            Self::Uci => write!(out, "uci"),
            Self::IsReady => write!(out, "isready"),
            Self::NewGame => write!(out, "ucinewgame"),
            Self::Stop => write!(out, "stop"),
            Self::PonderHit => write!(out, "ponderhit"),
            Self::Quit => write!(out, "quit"),
            Self::GarbledPosition => write!(out, "position"),
            Self::SetOption { name, value } if value.is_empty() => {
                write!(out, "setoption name {name}")
            }
            Self::SetOption { name, value } => write!(out, "setoption name {name} value {value}"),
            Self::Position { fen, moves } => {
                let start = fen.as_ref().map_or("startpos".into(), |fen| format!("fen {fen}"));
                write!(out, "position {start}{}", listed("moves", moves))
            }
            Self::Go(go) => {
                write!(out, "go")?;
                for (name, number) in go.clone().numbers() {
                    number.map_or(Ok(()), |number| write!(out, " {name} {number}"))?;
                }
                let infinite = if go.infinite { " infinite" } else { "" };
                let ponder = if go.ponder { " ponder" } else { "" };
                write!(out, "{infinite}{ponder}{}", listed("searchmoves", &go.search_moves))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn loose_lines_mean_what_the_protocol_says() {
        for (line, tidy) in [
            ("joho \t isready", "isready"),
            ("go btime 900.5 wtime -15", "go wtime 0 btime 900"),
            ("go searchmoves e2e4 d2d4 depth 3", "go depth 3 searchmoves e2e4 d2d4"),
            ("go depth infinite", "go infinite"),
            (
                "setoption name Move  Overhead value a  value b ",
                "setoption name Move Overhead value a  value b",
            ),
            ("position startpos moves", "position startpos"),
        ] {
            assert_eq!(Command::parse(line).unwrap().unwrap().to_string(), tidy);
        }
        assert_eq!(Command::parse("xyzzy 1"), Err("unknown command xyzzy".into()));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn a_command_is_written_as_it_is_read(
            line in "(go|setoption name|position)( (wtime|binc|nodes|ponder|searchmoves|fen|startpos|moves|value|-?[0-9]{1,9}|é)){0,8}",
        ) {
            if let Ok(Some(mut command)) = Command::parse(&line) {
                if let Command::Go(go) = &mut command {
                    go.faults.clear();
                }
                prop_assert_eq!(Command::parse(&command.to_string()), Ok(Some(command)));
            }
        }
    }
}
