//! The thread that unpacks sources and cuts them into games, for the reader to parse.

use std::io::{self, ErrorKind, Read};
use std::sync::mpsc::SyncSender;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::pgn::{Frame, Framer, Lines};
use super::unpack::{NoGames, SALVAGE};
use super::{Dataset, Source, Split};
use crate::chess::GameRecord;

const BATCH_GAMES: usize = 1024;
const BATCH_BYTES: usize = 4 << 20;

pub enum Unparsed {
    Text(Frame),
    /// A game from shards, and its number there.
    Stored(GameRecord, u64),
    CutOff {
        line: u64,
    },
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

fn send(sender: &SyncSender<Message>, message: Message) -> Result<()> {
    sender.send(message).map_err(|_| anyhow!("reading was stopped"))
}

pub fn produce(source: &Source, allow_truncated: bool, sender: &SyncSender<Message>) -> Result<()> {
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
        _ => Err(Error::new(error).context(format!("{name}:{line}: cannot read"))),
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
