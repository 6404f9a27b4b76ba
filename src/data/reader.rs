//! The one way in for games: streams them from any source, in order, working on all cores.

use std::collections::HashSet;
use std::fmt;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::budget::Budget;
use super::latest::Latest;
use super::pgn::{Parsed, parse_game, write_game};
use super::producer::{Message, Producer, Unparsed};
use super::remark::{Kind, Remark};
use super::skip::{Reason, Skip};
use super::unpack::NoGames;
use super::{Games, Repeats, Source, Tally};
use crate::base::{ErrorKind, Monitor};
use crate::chess::{GameRecord, RATINGS};

/// How long a silent source may keep a cancelled job waiting.
const PATIENCE: Duration = Duration::from_millis(50);
const LATEST_AT_ONCE: usize = 1024;

/// A game as its file has it, but for any repairs.
pub struct Written {
    /// From 1, among all the games of the input.
    pub number: u64,
    /// The same among those that are kept, in all the parts.
    pub kept_number: u64,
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
    identity: Option<u64>,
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

impl Games {
    fn admit(&self, unparsed: Unparsed, with_text: bool) -> Admission {
        let is_text = matches!(unparsed, Unparsed::Text(_));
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
        let garbled = text.find(char::REPLACEMENT_CHARACTER).map(|at| {
            let rest = &text[text[..at].rfind([' ', '\n']).map_or(0, |space| space + 1)..];
            Kind::NotUtf8.of(rest.split([' ', '\n']).next().unwrap_or(rest))
        });
        let Parsed { mut game, mut remarks, repaired } = match parsed {
            Ok(parsed) => parsed,
            Err(skip) => {
                let remarks = Vec::from_iter(garbled);
                return Admission {
                    text,
                    line,
                    game: Err(skip),
                    remarks,
                    names: vec![],
                    identity: None,
                };
            }
        };
        remarks.extend(garbled);
        if let Some(offset) = self.rating_offset {
            remarks.retain(|remark| remark.kind != Kind::OtherScale);
            for rating in game.info.players.iter_mut().filter_map(|player| player.rating.as_mut()) {
                *rating =
                    rating.saturating_add_signed(offset).clamp(*RATINGS.start(), *RATINGS.end());
            }
        }
        // Shards keep no time of day, by which to tell two games apart.
        let identity = self.repeats.identity(&game, &text).filter(|_| is_text);
        let text = if with_text { repaired.unwrap_or(text) } else { String::new() };
        let Err(reason) = self.filter.check(&game) else {
            return Admission { text, line, game: Ok(game), remarks, names: vec![], identity };
        };
        // A doubt may be why the game is not kept.
        remarks.retain(|Remark { kind, .. }| {
            !kind.is_repair() && (reason != Reason::OtherPlayer || *kind == Kind::NotUtf8)
        });
        let players = game.info.players.into_iter().filter(|_| reason == Reason::OtherPlayer);
        let (skip, names) =
            (Skip { reason, line, detail: String::new() }, players.map(|it| it.name).collect());
        Admission { text, line, game: Err(skip), remarks, names, identity: None }
    }
}

/// One pass over the games.
pub struct Batches {
    games: Games,
    monitor: Monitor,
    with_text: bool,
    /// With `--last`, once all games have been read.
    latest: Option<std::vec::IntoIter<Written>>,
    receiver: Receiver<Message>,
    producer: Option<JoinHandle<Result<()>>>,
    /// Games that are still before the bookmark at which this pass began.
    to_pass: u64,
    numbered: u64,
    digest: u64,
    /// The identities of the games so far.
    seen: HashSet<u64>,
    pub at: Bookmark,
}

impl Batches {
    /// The games before `start` are passed over without being parsed.
    pub fn new(games: &Games, monitor: &Monitor, mut start: Bookmark, with_text: bool) -> Self {
        start.tally.other_names =
            (!games.filter.players.is_empty() && start.kept == 0).then(Default::default);
        let ((sender, receiver), own_monitor) = (sync_channel(4), monitor.clone());
        let Games { sources, allow_truncated, decoding, columns, filter, max_unpacked, .. } =
            games.clone();
        // Not scoped: after an early stop it may still be waiting for standard input.
        let producer = std::thread::spawn(move || {
            filter.validate()?;
            let budget = &Budget::new(max_unpacked);
            let producer =
                Producer { allow_truncated, budget, decoding, columns: &columns, sender: &sender };
            sources.into_iter().try_for_each(|mut source| {
                if let Source::Remote(remote) = &mut source {
                    (remote.monitor, remote.filter) = (own_monitor.clone(), filter.clone());
                }
                producer.produce(&source)
            })
        });
        Self {
            games: games.clone(),
            monitor: monitor.clone(),
            with_text,
            latest: None,
            receiver,
            producer: Some(producer),
            to_pass: start.tally.read,
            numbered: start.kept,
            digest: 0,
            seen: HashSet::new(),
            at: start,
        }
    }

    /// The kept games alone.
    pub fn next_games(&mut self) -> Result<Option<Vec<GameRecord>>> {
        Ok(self.next_written()?.map(|batch| batch.into_iter().filter_map(|it| it.game).collect()))
    }

    /// The skipped games too, unless only the latest are wanted.
    pub fn next_written(&mut self) -> Result<Option<Vec<Written>>> {
        let Some(mut batch) = self.next_of_all_parts()? else { return Ok(None) };
        for written in batch.iter_mut().filter(|it| it.game.is_some()) {
            self.numbered += 1;
            written.kept_number = self.numbered;
        }
        if let Some(part) = self.games.filter.part {
            let others = batch.extract_if(.., |it| !part.holds(it.game.as_ref()));
            self.at
                .tally
                .leave_out(Reason::OtherPart, others.filter(|it| it.game.is_some()).count() as u64);
        }
        Ok(Some(batch))
    }

    fn next_of_all_parts(&mut self) -> Result<Option<Vec<Written>>> {
        let Some(count) = self.games.filter.last else { return self.next_in_order() };
        if self.latest.is_none() {
            let mut latest = Latest::new(count as usize);
            while let Some(batch) = self.next_in_order()? {
                batch.into_iter().for_each(|written| latest.push(written));
            }
            let kept = self.latest.insert(latest.finish().into_iter()).len() as u64;
            self.at.tally.leave_out(Reason::NotLatest, self.at.kept - kept);
            self.at.kept = kept;
        }
        let batch: Vec<_> = self.latest.iter_mut().flatten().take(LATEST_AT_ONCE).collect();
        Ok((!batch.is_empty()).then_some(batch))
    }

    fn next_in_order(&mut self) -> Result<Option<Vec<Written>>> {
        while Some(self.at.kept) != self.games.filter.games {
            self.monitor.check()?;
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
            self.monitor.check()?;
            let kind =
                if error.is::<NoGames>() { ErrorKind::NoGames } else { ErrorKind::InvalidData };
            bail!(kind.unless_known(error));
        }
        ensure!(self.to_pass == 0, InputChanged);
        Ok(())
    }

    fn parse(&mut self, file: &str, mut games: Vec<Unparsed>) -> Result<Vec<Written>> {
        let Self { games: reader, with_text, to_pass, digest, seen, at, .. } = self;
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
        for (Admission { text, line, game: mut outcome, mut remarks, names, identity }, digest) in
            parsed.into_iter().zip(digests)
        {
            if Some(at.kept) == reader.filter.games {
                break;
            }
            if identity.is_some_and(|it| reader.repeats.is_known(it, seen)) {
                if reader.repeats == Repeats::Skipped {
                    outcome = Err(Skip { reason: Reason::Duplicate, line, detail: String::new() });
                    remarks.clear();
                } else if let Ok(GameRecord { info, .. }) = &outcome {
                    let (white, black) = (&info.players.white.name, &info.players.black.name);
                    remarks.push(Kind::Duplicate.of(&format!("{white} - {black}")));
                }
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
            let around = around.next().unwrap_or_default();
            batch.push(Written { number: at.tally.read, kept_number: 0, text, around, game });
        }
        Ok(batch)
    }
}
