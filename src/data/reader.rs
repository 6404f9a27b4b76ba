//! The one way in for games: streams them from any source, in order, working on all cores.

use std::fmt;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::pgn::{Parsed, parse_game, write_game};
use super::producer::{Message, Producer, Unparsed};
use super::remark::{Kind, Remark};
use super::skip::{Reason, Skip};
use super::unpack::NoGames;
use super::{Columns, Filter, Source, Tally};
use crate::base::{ErrorKind, Monitor};
use crate::chess::{GameRecord, RATINGS};

/// How long a silent source may keep a cancelled job waiting.
const PATIENCE: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct GameReader {
    pub sources: Vec<Source>,
    pub filter: Filter,
    pub allow_truncated: bool,
    /// Stop after this many kept games.
    pub limit: Option<u64>,
    pub columns: Columns,
    /// Added to every rating, before the filter sees it.
    pub rating_offset: Option<i16>,
    /// Cancels the reading, and hears of downloads.
    pub monitor: Monitor,
}

/// A game as its file has it, but for any repairs.
pub struct Written {
    pub text: String,
    /// Text of no game that stands before it, and after it.
    pub around: [String; 2],
    /// `None` if it was skipped.
    pub game: Option<GameRecord>,
}

/// What the reader makes of one game.
struct Admission {
    text: String,
    line: u64,
    game: Result<GameRecord, Skip>,
    remarks: Vec<Remark>,
    /// Who played, if it is another player's game.
    names: Vec<String>,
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
            columns: Columns::default(),
            rating_offset: None,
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
    pub fn batches(&self, mut start: Bookmark, with_text: bool) -> Batches {
        start.tally.other_names =
            (self.filter.player.is_some() && start.kept == 0).then(Default::default);
        let (sender, receiver) = sync_channel(4);
        let Self { sources, allow_truncated, columns, monitor, limit, filter, .. } = self.clone();
        // Not scoped: after an early stop it may still be waiting for standard input.
        let producer = std::thread::spawn(move || {
            sources.into_iter().try_for_each(|mut source| {
                if let Source::Remote(remote) = &mut source {
                    remote.monitor = monitor.clone();
                    remote.games = limit.or(remote.games);
                    remote.dates = filter.dates;
                }
                Producer { allow_truncated, columns: &columns, sender: &sender }.produce(&source)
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

    /// What decides which games it gives, for an interrupted `prepare` to compare.
    pub fn fingerprint(&self) -> String {
        let names: Vec<_> = self.sources.iter().map(Source::name).collect();
        let mut text = format!("{names:?} {}", self.filter.fingerprint());
        text.extend(self.rating_offset.map(|offset| format!(" {offset:+}")));
        text.extend((self.columns != Columns::default()).then(|| format!(" {:?}", self.columns)));
        text
    }

    fn admit(&self, unparsed: Unparsed, with_text: bool) -> Admission {
        let (parsed, text, line) = match unparsed {
            Unparsed::Text(frame) => (parse_game(&frame), frame.text, frame.first_line),
            Unparsed::Stored(game, number) => {
                let text = if with_text {
                    write_game(&game, "?", number as usize, &[], &[])
                } else {
                    String::new()
                };
                (Ok(Parsed { game, remarks: vec![], repaired: None }), text, number)
            }
            Unparsed::Skipped(skip) => (Err(skip), String::new(), 0),
        };
        let Parsed { mut game, mut remarks, repaired } = match parsed {
            Ok(parsed) => parsed,
            Err(skip) => {
                return Admission { text, line, game: Err(skip), remarks: vec![], names: vec![] };
            }
        };
        if let Some(offset) = self.rating_offset {
            remarks.retain(|remark| remark.kind != Kind::OtherScale);
            for rating in game.info.players.iter_mut().filter_map(|player| player.rating.as_mut()) {
                *rating =
                    rating.saturating_add_signed(offset).clamp(*RATINGS.start(), *RATINGS.end());
            }
        }
        let text = if with_text { repaired.unwrap_or(text) } else { String::new() };
        let Err(reason) = self.filter.check(&game) else {
            return Admission { text, line, game: Ok(game), remarks, names: vec![] };
        };
        // A doubt may be why the game is not kept.
        remarks.retain(|remark| !remark.kind.is_repair() && reason != Reason::OtherPlayer);
        let players = game.info.players.into_iter().filter(|_| reason == Reason::OtherPlayer);
        let (skip, names) =
            (Skip { reason, line, detail: String::new() }, players.map(|it| it.name).collect());
        Admission { text, line, game: Err(skip), remarks, names }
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
                Err(RecvTimeoutError::Disconnected) => {
                    self.finish()?;
                    break;
                }
            }
        }
        self.at.tally.conclude();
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
        let around = |game: &mut Unparsed| match game {
            Unparsed::Text(frame) => std::mem::take(&mut frame.around),
            _ => Default::default(),
        };
        let mut around = games.iter_mut().map(around).collect::<Vec<_>>().into_iter();
        let parsed: Vec<_> =
            games.into_par_iter().map(|game| reader.admit(game, *with_text)).collect();
        let mut batch = Vec::with_capacity(parsed.len());
        for (Admission { text, line, game: outcome, remarks, names }, digest) in
            parsed.into_iter().zip(digests)
        {
            if Some(at.kept) == reader.limit {
                break;
            }
            at.tally.read += 1;
            (at.kept, at.digest) = (at.kept + u64::from(outcome.is_ok()), digest);
            at.tally.note(file, line, &remarks);
            names.into_iter().for_each(|name| at.tally.note_name(name));
            if !outcome
                .as_ref()
                .is_err_and(|skip| skip.reason == Reason::OtherPlayer || skip.reason.is_fault())
            {
                at.tally.other_names = None;
            }
            let game = outcome.inspect_err(|skip| at.tally.skip(file, skip)).ok();
            batch.push(Written { text, around: around.next().unwrap_or_default(), game });
        }
        Ok(batch)
    }
}
