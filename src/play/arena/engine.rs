//! An engine in a match, and the ways in which it can forfeit a game.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use shakmaty::{Chess, Move};

use crate::chess::Line;
use crate::chess::notation::{fen, parse_uci, uci};
use crate::play::uci::{Command, Connection, Go, Reply, Silence};
use crate::search::Score;

#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Forfeit {
    Time,
    Hang,
    Crash,
    IllegalMove(String),
}

impl Forfeit {
    pub fn describe(&self) -> String {
        match self {
            Self::Time => "loses on time".into(),
            Self::Hang => "does not answer".into(),
            Self::Crash => "has exited".into(),
            Self::IllegalMove(word) => format!("plays the illegal move {word:.20}"),
        }
    }
}

impl From<Silence> for Forfeit {
    fn from(silence: Silence) -> Self {
        match silence {
            Silence::Late => Self::Hang,
            Silence::Closed => Self::Crash,
        }
    }
}

const MOST_NOTES: usize = 20;

/// How to start a UCI engine.
#[derive(Clone, Debug)]
pub struct EngineCommand {
    pub(super) command: String,
    pub(super) options: Vec<(String, String)>,
}

/// As a shell would, except that the backslashes of a Windows path stay.
fn split_command(command: &str) -> Option<Vec<String>> {
    let escapes =
        |rest: &str| cfg!(unix) && rest.starts_with(|next| " \t\"'`$&|;<>()*?#".contains(next));
    // No argument can hold a NUL, so it stands in for them meanwhile.
    let masked = command.char_indices().map(|(at, letter)| match letter {
        '\\' if !escapes(&command[at + 1..]) => '\0',
        _ => letter,
    });
    let words = shlex::split(&masked.collect::<String>())?;
    Some(words.iter().map(|word| word.replace('\0', "\\")).collect())
}

pub struct UciEngine {
    connection: Connection,
    pub name: String,
    /// What it said of its options, which is the only sign of a value that it refused.
    pub notes: Vec<String>,
}

pub struct Answer {
    pub played: Move,
    pub score: Option<Score>,
    pub depth: Option<u32>,
    pub elapsed: Duration,
}

impl EngineCommand {
    /// A program's path, or a program and its arguments, quoted as for a shell.
    pub fn new(command: impl Into<String>) -> Self {
        Self { command: command.into(), options: vec![] }
    }

    /// Sets a UCI option. One that the engine lacks is an error when it starts.
    #[must_use]
    pub fn option(mut self, name: &str, value: &str) -> Self {
        self.options.push((name.into(), value.into()));
        self
    }

    pub(crate) fn start(&self, patience: Duration) -> Result<UciEngine> {
        self.try_start(patience).with_context(|| self.command.clone())
    }

    fn try_start(&self, patience: Duration) -> Result<UciEngine> {
        let words = match Path::new(&self.command).is_file() {
            true => vec![self.command.clone()],
            false => split_command(&self.command).context("a quotation mark is not closed")?,
        };
        let (program, arguments) = words.split_first().context("the command is empty")?;
        let connection = Connection::start(program, arguments).context("cannot start it")?;
        let failure = |forfeit: Forfeit| anyhow!("it {}; is it a UCI engine?", forfeit.describe());
        connection.send(Command::Uci);
        let (deadline, mut name, mut known) = (Instant::now() + patience, program.clone(), vec![]);
        loop {
            match connection
                .receive(deadline, &|| false)
                .map_err(|silence| failure(silence.into()))?
                .0
            {
                Reply::Name(own) => name = own,
                Reply::Option(option) => known.push(option),
                Reply::UciOk => break,
                _ => {}
            }
        }
        for (name, value) in &self.options {
            let spelled = known.iter().find(|known| known.eq_ignore_ascii_case(name));
            let missing = || format!("it has no option {name}; it has: {}", known.join(", "));
            let name = spelled.with_context(missing)?.clone();
            ensure!(!value.contains(['\n', '\r']), "the value of {name} has a line break");
            connection.send(Command::SetOption { name, value: value.clone() });
        }
        let mut contestant = UciEngine { connection, name, notes: vec![] };
        contestant.notes = contestant.wait_until_ready(patience).map_err(failure)?;
        Ok(contestant)
    }
}

impl UciEngine {
    fn wait_until_ready(&self, patience: Duration) -> Result<Vec<String>, Forfeit> {
        self.connection.send(Command::IsReady);
        let (deadline, mut notes) = (Instant::now() + patience, vec![]);
        loop {
            match self.connection.receive(deadline, &|| false)?.0 {
                Reply::ReadyOk => return Ok(notes),
                Reply::Note(note) if notes.len() < MOST_NOTES => notes.push(note),
                _ => {}
            }
        }
    }

    pub fn new_game(&self, patience: Duration) -> Result<(), Forfeit> {
        self.connection.send(Command::NewGame);
        self.wait_until_ready(patience).map(drop)
    }

    pub fn ask(
        &self,
        line: &Line,
        go: Go,
        allowed: Duration,
        gives_up: &dyn Fn() -> bool,
    ) -> Result<Answer, Forfeit> {
        let start = fen(line.position_at(0));
        self.connection.send(Command::Position {
            fen: (start != fen(&Chess::default())).then_some(start),
            moves: line.moves().iter().copied().map(uci).collect(),
        });
        let began = Instant::now();
        self.connection.send(Command::Go(go));
        let (mut last_score, mut last_depth) = (None, None);
        loop {
            match self.connection.receive(began + allowed, gives_up)? {
                (Reply::Score { score, depth }, _) => {
                    (last_score, last_depth) = (Some(score), depth)
                }
                (Reply::BestMove(word), arrived) => {
                    return Ok(Answer {
                        played: parse_uci(line.position(), &word)
                            .ok_or(Forfeit::IllegalMove(word))?,
                        score: last_score,
                        depth: last_depth,
                        elapsed: arrived.saturating_duration_since(began),
                    });
                }
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_keeps_the_backslashes_of_a_path() {
        let split = |command| split_command(command).unwrap().join("|");
        assert_eq!(
            split(r"C:\chess\new.exe --model ..\runs\_a"),
            r"C:\chess\new.exe|--model|..\runs\_a"
        );
        assert_eq!(split(r#""C:\My Games\a.exe" '\\host\b c'"#), r"C:\My Games\a.exe|\\host\b c");
        #[cfg(unix)]
        assert_eq!(split(r#"my\ engine "say \"a\"""#), r#"my engine|say "a""#);
    }
}
