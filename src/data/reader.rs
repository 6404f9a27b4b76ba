//! The one way in for games: streams them from any source, in order, working on all cores.

use std::fmt;
use std::io::{self, ErrorKind, Read};
use std::sync::mpsc::{SyncSender, sync_channel};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::pgn::{Frame, Framer, Lines, parse_game, write_game};
use super::skip::{Reason, Skip};
use super::unpack::{NoGames, SALVAGE};
use super::{Dataset, Filter, Source, Split, Tally};
use crate::chess::GameRecord;

const BATCH_GAMES: usize = 1024;
const BATCH_BYTES: usize = 4 << 20;

pub struct GameReader {
    pub sources: Vec<Source>,
    pub filter: Filter,
    pub allow_truncated: bool,
    /// Stop after this many kept games.
    pub limit: Option<u64>,
}

/// A game as its file has it.
pub struct Written {
    pub text: String,
    /// `None` if it was skipped.
    pub game: Option<GameRecord>,
}

/// How far reading has come.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Bookmark {
    pub tally: Tally,
    pub kept: u64,
    /// Of the text of the games that were read.
    digest: u64,
}

/// The error for a bookmark that was made in other games.
#[derive(Debug)]
pub struct InputChanged;

impl fmt::Display for InputChanged {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("the games are not those that the interrupted run read")
    }
}

enum Unparsed {
    Text(Frame),
    /// A game from shards, and its number there.
    Stored(GameRecord, u64),
    CutOff {
        line: u64,
    },
}

impl Unparsed {
    fn added_to(&self, digest: u64) -> u64 {
        let text = if let Self::Text(frame) = self { &*frame.text } else { "" };
        xxh3_64_with_seed(text.as_bytes(), digest)
    }
}

enum Message {
    Batch { file: String, games: Vec<Unparsed> },
    Warning(String),
}

impl GameReader {
    /// Every game that has a move.
    pub fn new(sources: Vec<Source>) -> Self {
        Self { sources, filter: Filter::EVERY_GAME, allow_truncated: false, limit: None }
    }

    /// The built-in example games.
    pub fn example() -> Self {
        Self::new(vec![Source::EXAMPLE])
    }

    pub fn collect(&self) -> Result<(Vec<GameRecord>, Tally)> {
        let mut games = vec![];
        let tally = self.read(|batch| {
            games.extend(batch);
            Ok(())
        })?;
        Ok((games, tally))
    }

    /// Hands the kept games to `take`, in order, a batch at a time.
    pub fn read(&self, mut take: impl FnMut(Vec<GameRecord>) -> Result<()>) -> Result<Tally> {
        Ok(self.read_from(Bookmark::default(), |batch, _| take(batch))?.tally)
    }

    /// As `read`, but the games before `start` are passed over without being parsed.
    pub fn read_from(
        &self,
        start: Bookmark,
        mut take: impl FnMut(Vec<GameRecord>, &Bookmark) -> Result<()>,
    ) -> Result<Bookmark> {
        self.read_batches(start, false, |batch, bookmark| {
            take(batch.into_iter().filter_map(|it| it.game).collect(), bookmark)
        })
    }

    /// As `read`, but with each game's text, that of the skipped games too.
    pub fn read_written(&self, mut take: impl FnMut(Vec<Written>) -> Result<()>) -> Result<Tally> {
        Ok(self.read_batches(Bookmark::default(), true, |batch, _| take(batch))?.tally)
    }

    fn read_batches(
        &self,
        mut at: Bookmark,
        with_text: bool,
        mut take: impl FnMut(Vec<Written>, &Bookmark) -> Result<()>,
    ) -> Result<Bookmark> {
        let (sender, receiver) = sync_channel(4);
        let (sources, allow_truncated) = (self.sources.clone(), self.allow_truncated);
        // Not scoped: after an early stop it may still be waiting for standard input.
        let producer = std::thread::spawn(move || {
            sources.iter().try_for_each(|source| produce(source, allow_truncated, &sender))
        });
        let (mut to_pass, mut digest) = (at.tally.read, 0);
        let limit = self.limit.unwrap_or(u64::MAX);
        for message in receiver {
            let (file, mut games) = match message {
                Message::Batch { file, games } => (file, games),
                Message::Warning(warning) => {
                    at.tally.warnings.push(warning);
                    continue;
                }
            };
            if to_pass > 0 {
                let passed = games.drain(..to_pass.min(games.len() as u64) as usize);
                to_pass -= passed.len() as u64;
                digest = passed.fold(digest, |digest, game| game.added_to(digest));
                ensure!(to_pass > 0 || digest == at.digest, InputChanged);
            }
            let digests: Vec<_> = games
                .iter()
                .map(|game| {
                    digest = game.added_to(digest);
                    digest
                })
                .collect();
            let text_of = |game: &Unparsed| match game {
                Unparsed::Text(frame) if with_text => frame.text.clone(),
                Unparsed::Stored(game, number) if with_text => {
                    write_game(game, "?", *number as usize, &[], &[])
                }
                _ => String::new(),
            };
            let parsed: Vec<_> =
                games.into_par_iter().map(|game| (text_of(&game), self.admit(game))).collect();
            let mut batch = Vec::with_capacity(parsed.len());
            for ((text, outcome), digest) in parsed.into_iter().zip(digests) {
                if at.kept == limit {
                    break;
                }
                at.tally.read += 1;
                (at.kept, at.digest) = (at.kept + u64::from(outcome.is_ok()), digest);
                let game = outcome.inspect_err(|skip| at.tally.skip(&file, skip)).ok();
                batch.push(Written { text, game });
            }
            take(batch, &at)?;
            if at.kept == limit {
                return Ok(at);
            }
        }
        producer.join().map_err(|_| anyhow!("the reading thread failed"))??;
        ensure!(to_pass == 0, InputChanged);
        Ok(at)
    }

    fn admit(&self, unparsed: Unparsed) -> Result<GameRecord, Skip> {
        let skip = |reason, line| Skip { reason, line, detail: String::new() };
        let (game, line) = match unparsed {
            Unparsed::Text(frame) => (parse_game(&frame)?, frame.first_line),
            Unparsed::Stored(game, number) => (game, number),
            Unparsed::CutOff { line } => return Err(skip(Reason::Truncated, line)),
        };
        self.filter.check(&game).map_err(|reason| skip(reason, line))?;
        Ok(game)
    }
}

fn send(sender: &SyncSender<Message>, message: Message) -> Result<()> {
    sender.send(message).map_err(|_| anyhow!("reading was stopped"))
}

fn produce(source: &Source, allow_truncated: bool, sender: &SyncSender<Message>) -> Result<()> {
    let Source::Shards(folder) = source else {
        let outcome = source.for_each_stream(allow_truncated, &mut |name, stream| {
            frame_stream(name, stream, allow_truncated, sender)
        });
        return match (outcome, source) {
            (Err(error), Source::Guess(_)) if error.is::<NoGames>() => {
                send(sender, Message::Warning(format!("passed over {error}")))
            }
            (outcome, _) => outcome,
        };
    };
    let file = source.name();
    let dataset = Dataset::open(std::slice::from_ref(folder), Split::Validation)?;
    ensure!(dataset.len() > 0, "{file}: no validation games; prepare with a larger --validation");
    for first in (0..dataset.len()).step_by(BATCH_GAMES) {
        let games = (first..dataset.len().min(first + BATCH_GAMES as u64))
            .map(|index| Ok(Unparsed::Stored(dataset.record(index)?.game, index + 1)))
            .collect::<Result<_>>()?;
        send(sender, Message::Batch { file: file.clone(), games })?;
    }
    Ok(())
}

fn frame_stream(
    name: &str,
    stream: &mut dyn Read,
    allow_truncated: bool,
    sender: &SyncSender<Message>,
) -> Result<()> {
    let broken = |error: io::Error, line| match error.kind() {
        ErrorKind::UnexpectedEof if allow_truncated => {
            let games = vec![Unparsed::CutOff { line }];
            send(sender, Message::Batch { file: name.into(), games })
        }
        ErrorKind::UnexpectedEof => bail!("{name}:{line}: the archive is cut off; {SALVAGE}"),
        _ => bail!("{name}:{line}: cannot read: {error}"),
    };
    let mut lines = match Lines::new(stream) {
        Ok(lines) => lines,
        Err(error) => return broken(error, 1),
    };
    let mut framer = Framer::default();
    let mut found = 0;
    let mut flush = |framer: &mut Framer| {
        found += framer.frames.len();
        let games = framer.frames.drain(..).map(Unparsed::Text).collect();
        send(sender, Message::Batch { file: name.into(), games })
    };
    let mut bytes = 0;
    let failure = loop {
        match lines.next_line() {
            Ok(Some(line)) => {
                bytes += line.len();
                framer.push_line(line).with_context(|| format!("{name}:{}", framer.lines_read))?;
            }
            Ok(None) => break None,
            Err(error) => break Some(error),
        }
        if framer.frames.len() >= BATCH_GAMES || bytes >= BATCH_BYTES {
            flush(&mut framer)?;
            bytes = 0;
        }
    };
    if failure.is_none() {
        framer.finish();
    }
    flush(&mut framer)?;
    match failure {
        Some(error) => broken(error, framer.lines_read + 1)?,
        None => ensure!(found > 0, NoGames(format!("{name}: no game found; is this a PGN file?"))),
    }
    if let Some((count, first)) = framer.stray_lines {
        let warning = format!("{name}:{first}: passed over text outside any game ({count} lines)");
        send(sender, Message::Warning(warning))?;
    }
    Ok(())
}
