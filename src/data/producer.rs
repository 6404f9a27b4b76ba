//! The thread that unpacks sources and cuts them into games, for the reader to parse.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read};
use std::sync::mpsc::SyncSender;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::budget::Budget;
use super::pgn::{Decoding, Frame, Framer, Lines};
use super::skip::{Reason, Skip};
use super::table::{self, Format, PARQUET_MAGIC, RowVisitor};
use super::unpack::{NoGames, SALVAGE, read_head};
use super::{Columns, Dataset, Source, Split};
use crate::chess::GameRecord;

const BATCH_GAMES: usize = 1024;
const BATCH_BYTES: usize = 4 << 20;
/// What a game costs of the budget beside its text, since an empty one takes time too.
const GAME_BYTES: usize = 100;
/// Text in which no game has begun by then is not PGN.
const LONGEST_PREFACE: usize = 1 << 20;

pub enum Unparsed {
    Text(Frame),
    /// A game from shards, and its number there.
    Stored(GameRecord, u64),
    Skipped(Skip),
}

impl Unparsed {
    pub fn added_to(&self, digest: u64) -> u64 {
        let text = if let Self::Text(frame) = self { &*frame.text } else { "" };
        xxh3_64_with_seed(text.as_bytes(), digest)
    }
}

pub enum Message {
    Batch { file: String, games: Vec<Unparsed> },
    Warning(String),
}

#[derive(Clone, Copy)]
pub struct Producer<'a> {
    pub allow_truncated: bool,
    pub budget: &'a Budget,
    pub decoding: Decoding,
    pub columns: &'a Columns,
    pub sender: &'a SyncSender<Message>,
}

/// Sends one file's games on, in batches.
struct Outbox<'a> {
    producer: Producer<'a>,
    name: &'a str,
    games: Vec<Unparsed>,
    bytes: usize,
    sent: u64,
}

impl Outbox<'_> {
    /// The latest game is held back, for the text that may follow it.
    fn push(&mut self, mut game: Unparsed) -> Result<()> {
        if let Unparsed::Text(Frame { around: [before, _], .. }) = &mut game {
            self.attach(before);
        }
        self.producer.budget.spend(GAME_BYTES).with_context(|| self.name.to_owned())?;
        if self.games.len() >= BATCH_GAMES || self.bytes >= BATCH_BYTES {
            self.flush()?;
        }
        self.bytes += if let Unparsed::Text(frame) = &game { frame.text.len() } else { 0 };
        self.games.push(game);
        self.sent += 1;
        Ok(())
    }

    /// Moves text of no game to the game before it, if there is one.
    fn attach(&mut self, outside: &mut String) {
        if let Some(Unparsed::Text(last)) = self.games.last_mut() {
            self.bytes += outside.len();
            last.around[1] = std::mem::take(outside);
        }
    }

    fn flush(&mut self) -> Result<()> {
        self.bytes = 0;
        self.producer
            .send(Message::Batch { file: self.name.into(), games: std::mem::take(&mut self.games) })
    }

    fn broken(&mut self, error: io::Error, line: u64) -> Result<()> {
        let name = self.name;
        match error.kind() {
            ErrorKind::UnexpectedEof if self.producer.allow_truncated => {
                self.push(Unparsed::Skipped(Skip {
                    reason: Reason::Truncated,
                    line,
                    detail: String::new(),
                }))
            }
            ErrorKind::UnexpectedEof => bail!("{name}:{line}: the archive is cut off; {SALVAGE}"),
            _ => Err(Error::new(error).context(format!("{name}:{line}: cannot read"))),
        }
    }

    fn rows(&mut self, read: impl FnOnce(&mut RowVisitor) -> Result<()>) -> Result<()> {
        let mut last = 0;
        let outcome = read(&mut |row| {
            last = row.as_ref().map_or_else(|skip| skip.line, |frame| frame.first_line);
            self.push(row.map_or_else(Unparsed::Skipped, Unparsed::Text))
        });
        match outcome.map_err(Error::downcast::<io::Error>) {
            Ok(()) => Ok(()),
            Err(Ok(error)) => self.broken(error, last + 1),
            Err(Err(error)) => Err(error.context(self.name.to_owned())),
        }
    }

    fn parquet(&mut self, file: File) -> Result<()> {
        let Producer { columns, budget, .. } = self.producer;
        self.rows(|visit| table::read_parquet(file, columns, budget, visit))
    }

    fn stream(&mut self, stream: &mut dyn Read) -> Result<()> {
        let head = match read_head(stream) {
            Ok(head) => head,
            Err(error) => return self.broken(error, 1),
        };
        let (is_parquet, mut whole) = (head == PARQUET_MAGIC, Cursor::new(head).chain(stream));
        if is_parquet {
            // It keeps its index at the end.
            let mut copy = tempfile::tempfile()?;
            io::copy(&mut whole, &mut copy)
                .with_context(|| format!("{}: cannot read", self.name))?;
            return self.parquet(copy);
        }
        let (name, columns) = (self.name, self.producer.columns);
        let mut lines = table::unfolded(whole, self.producer.decoding);
        match table::sniff(name, &mut lines, columns).context(name.to_owned())? {
            Format::Pgn => self.pgn(lines),
            Format::Ndjson => self.rows(|visit| table::read_ndjson(lines, columns, visit)),
            Format::Csv(header) => {
                self.rows(|visit| table::read_csv(lines, header, columns, visit))
            }
        }
    }

    fn pgn(&mut self, mut lines: Lines) -> Result<()> {
        let (name, mut framer, mut preface) = (self.name, Framer::default(), 0);
        loop {
            match lines.next_line() {
                Ok(Some(line)) => {
                    framer
                        .push_line(line)
                        .with_context(|| format!("{name}:{}", framer.lines_read))?;
                    preface += if self.sent == 0 && framer.is_between_games() {
                        line.len() + 1
                    } else {
                        0
                    };
                }
                Ok(None) => break framer.finish(),
                Err(error) => break self.broken(error, framer.lines_read + 1)?,
            }
            if !framer.frames.is_empty() {
                framer.frames.drain(..).try_for_each(|frame| self.push(Unparsed::Text(frame)))?;
            } else if self.sent == 0 && preface > LONGEST_PREFACE {
                break;
            }
        }
        framer.frames.drain(..).try_for_each(|frame| self.push(Unparsed::Text(frame)))?;
        self.attach(&mut framer.take_outside());
        if let Some((count, first)) = framer.stray_lines.filter(|_| self.sent > 0) {
            self.flush()?;
            let warning = format!("{name}:{first}: text outside any game ({count} lines)");
            self.producer.send(Message::Warning(warning))?;
        }
        Ok(())
    }
}

impl Producer<'_> {
    fn send(self, message: Message) -> Result<()> {
        self.sender.send(message).map_err(|_| anyhow!("reading was stopped"))
    }

    /// What comes before a fault is still sent, since a job with a limit may need no more.
    fn deliver(self, name: &str, fill: impl FnOnce(&mut Outbox) -> Result<()>) -> Result<()> {
        let mut outbox = Outbox { producer: self, name, games: vec![], bytes: 0, sent: 0 };
        let outcome = fill(&mut outbox);
        outbox.flush().and(outcome)?;
        ensure!(outbox.sent > 0, NoGames(format!("{name}: no game found; {}", table::FORMATS)));
        Ok(())
    }

    pub fn produce(self, source: &Source) -> Result<()> {
        let name = source.name();
        let outcome = match (source, source.parquet_file()) {
            (Source::Shards(folder), _) => self.deliver(&name, |outbox| {
                let dataset = Dataset::open(std::slice::from_ref(folder), Split::Validation)?;
                ensure!(
                    dataset.len() > 0,
                    "{name}: no validation games; prepare with a larger --validation"
                );
                (0..dataset.len()).try_for_each(|index| {
                    outbox.push(Unparsed::Stored(dataset.record(index)?.game, index + 1))
                })
            }),
            (_, Some(file)) => self.deliver(&name, |outbox| outbox.parquet(file)),
            _ => source.for_each_stream(
                (self.allow_truncated, self.budget),
                &mut |name, stream| self.deliver(name, |outbox| outbox.stream(stream)),
                &mut |warning| self.send(Message::Warning(warning)),
            ),
        };
        match (outcome, source) {
            (Err(error), Source::Guess(_)) if error.is::<NoGames>() => {
                self.send(Message::Warning(format!("passed over {error:#}")))
            }
            (outcome, _) => outcome,
        }
    }
}
