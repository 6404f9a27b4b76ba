//! The one way in for games: streams them from any source, in order, working on all cores.

use std::fmt;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::pgn::{parse_game, write_game};
use super::producer::{Message, Unparsed, produce};
use super::skip::{Reason, Skip};
use super::unpack::NoGames;
use super::{Filter, Source, Tally};
use crate::base::{ErrorKind, Monitor};
use crate::chess::GameRecord;

/// How long a silent source may keep a cancelled job waiting.
const PATIENCE: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct GameReader {
    pub sources: Vec<Source>,
    pub filter: Filter,
    pub allow_truncated: bool,
    /// Stop after this many kept games.
    pub limit: Option<u64>,
    /// Cancels the reading, and hears of downloads.
    pub monitor: Monitor,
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

impl GameReader {
    /// Every game that has a move.
    pub fn new(sources: Vec<Source>) -> Self {
        Self {
            sources,
            filter: Filter::EVERY_GAME,
            allow_truncated: false,
            limit: None,
            monitor: Monitor::new(),
        }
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
        let mut batches = self.batches(Bookmark::default(), false);
        while let Some(batch) = batches.next_games()? {
            take(batch)?;
        }
        Ok(batches.at.tally)
    }

    /// The games before `start` are passed over without being parsed.
    pub fn batches(&self, start: Bookmark, with_text: bool) -> Batches {
        let (sender, receiver) = sync_channel(4);
        let Self { sources, allow_truncated, monitor, .. } = self.clone();
        // Not scoped: after an early stop it may still be waiting for standard input.
        let producer = std::thread::spawn(move || {
            sources.into_iter().try_for_each(|mut source| {
                if let Source::Remote(remote) = &mut source {
                    remote.monitor = monitor.clone();
                }
                produce(&source, allow_truncated, &sender)
            })
        });
        Batches {
            reader: self.clone(),
            with_text,
            receiver,
            producer: Some(producer),
            to_pass: start.tally.read,
            digest: 0,
            at: start,
        }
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

/// One pass over the games.
pub struct Batches {
    reader: GameReader,
    with_text: bool,
    receiver: Receiver<Message>,
    producer: Option<JoinHandle<Result<()>>>,
    /// Games that are still before the bookmark at which this pass began.
    to_pass: u64,
    digest: u64,
    pub at: Bookmark,
}

impl Batches {
    /// The kept games alone.
    pub fn next_games(&mut self) -> Result<Option<Vec<GameRecord>>> {
        Ok(self.next_written()?.map(|batch| batch.into_iter().filter_map(|it| it.game).collect()))
    }

    /// The skipped games too.
    pub fn next_written(&mut self) -> Result<Option<Vec<Written>>> {
        while Some(self.at.kept) != self.reader.limit {
            self.reader.monitor.check()?;
            match self.receiver.recv_timeout(PATIENCE) {
                Ok(Message::Batch { file, games }) => return self.parse(&file, games).map(Some),
                Ok(Message::Warning(warning)) => self.at.tally.warnings.push(warning),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return self.finish().map(|()| None),
            }
        }
        Ok(None)
    }

    fn finish(&mut self) -> Result<()> {
        let Some(producer) = self.producer.take() else { return Ok(()) };
        if let Err(error) = producer.join().map_err(|_| anyhow!("the reading thread failed"))? {
            self.reader.monitor.check()?;
            let kind =
                if error.is::<NoGames>() { ErrorKind::NoGames } else { ErrorKind::InvalidData };
            bail!(kind.unless_known(error));
        }
        ensure!(self.to_pass == 0, InputChanged);
        Ok(())
    }

    fn parse(&mut self, file: &str, mut games: Vec<Unparsed>) -> Result<Vec<Written>> {
        let Self { reader, with_text, to_pass, digest, at, .. } = self;
        if *to_pass > 0 {
            let passed = games.drain(..(*to_pass).min(games.len() as u64) as usize);
            *to_pass -= passed.len() as u64;
            *digest = passed.fold(*digest, |digest, game| game.added_to(digest));
            ensure!(*to_pass > 0 || *digest == at.digest, InputChanged);
        }
        let digests: Vec<_> = games
            .iter()
            .map(|game| {
                *digest = game.added_to(*digest);
                *digest
            })
            .collect();
        let text_of = |game: &Unparsed| match game {
            Unparsed::Text(frame) if *with_text => frame.text.clone(),
            Unparsed::Stored(game, number) if *with_text => {
                write_game(game, "?", *number as usize, &[], &[])
            }
            _ => String::new(),
        };
        let parsed: Vec<_> =
            games.into_par_iter().map(|game| (text_of(&game), reader.admit(game))).collect();
        let mut batch = Vec::with_capacity(parsed.len());
        for ((text, outcome), digest) in parsed.into_iter().zip(digests) {
            if Some(at.kept) == reader.limit {
                break;
            }
            at.tally.read += 1;
            (at.kept, at.digest) = (at.kept + u64::from(outcome.is_ok()), digest);
            let game = outcome.inspect_err(|skip| at.tally.skip(file, skip)).ok();
            batch.push(Written { text, game });
        }
        Ok(batch)
    }
}
