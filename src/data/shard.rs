//! The shard file: games as records, then an index. `docs/formats.md` has the layout.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use memmap2::Mmap;
use shakmaty::{ByColor, Position};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::chess::{Date, Game, GameInfo, GameResult, Player, Termination, TimeControl, notation};
use crate::{files, vocab};

const MAGIC: &[u8; 12] = b"PLYSHARD\x01\0\0\0";
/// Set on a move token that stays out of the loss.
const UNSCORED: u16 = 1 << 15;

/// A stored game.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub game: Game,
    /// For each move, whether training learns to predict it.
    pub scored: Vec<bool>,
}

/// What a record says without its moves being replayed.
pub struct Summary {
    pub info: GameInfo,
    pub plies: usize,
    pub has_setup: bool,
}

impl Record {
    pub fn encode(&self) -> Vec<u8> {
        let Game { info, setup, moves, clocks } = &self.game;
        let time = info.time_control.map_or([f32::NAN; 2], |time| [time.base, time.increment]);
        let mut bytes = Vec::with_capacity(96 + 2 * moves.len() + 4 * clocks.len());
        let text = |bytes: &mut Vec<u8>, text: &str| {
            let text = &text[..text.floor_char_boundary(255)];
            bytes.push(text.len() as u8);
            bytes.extend(text.as_bytes());
        };
        for player in info.players.iter() {
            text(&mut bytes, &player.name);
            bytes.extend(player.rating.unwrap_or(0).to_le_bytes());
        }
        bytes.extend(time.into_iter().flat_map(f32::to_le_bytes));
        bytes.extend(info.date.year.to_le_bytes());
        let result = info.result.map_or(3, |result| result as u8);
        bytes.extend([info.date.month, info.date.day, info.termination as u8, result]);
        bytes.extend((moves.len() as u16).to_le_bytes());
        text(&mut bytes, &setup.as_deref().map(notation::fen).unwrap_or_default());
        for (&played, &scored) in moves.iter().zip(&self.scored) {
            let flag = if scored { 0 } else { UNSCORED };
            bytes.extend((vocab::move_token(played) | flag).to_le_bytes());
        }
        bytes.extend(clocks.iter().flat_map(|clock| clock.unwrap_or(f32::NAN).to_le_bytes()));
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        let (summary, fen) = fields.summary()?;
        let setup = match summary.has_setup {
            true => Some(Box::new(notation::parse_fen(fen).ok()?)),
            false => None,
        };
        let mut game = Game { info: summary.info, setup, ..Game::default() };
        let mut position = game.start();
        let mut scored = Vec::with_capacity(summary.plies);
        for _ in 0..summary.plies {
            let token = fields.number()?;
            let played = vocab::token_move(token & !UNSCORED, &position)?;
            position.play_unchecked(played);
            game.moves.push(played);
            scored.push(token & UNSCORED == 0);
        }
        if !fields.0.is_empty() {
            game.clocks = (0..summary.plies).map(|_| fields.seconds()).collect::<Option<_>>()?;
        }
        Some(Self { game, scored })
    }
}

impl Summary {
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        Some(Fields(bytes).summary()?.0)
    }
}

struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn number(&mut self) -> Option<u16> {
        self.bytes().map(u16::from_le_bytes)
    }

    fn seconds(&mut self) -> Option<Option<f32>> {
        let seconds = f32::from_le_bytes(self.bytes()?);
        Some((!seconds.is_nan()).then_some(seconds))
    }

    fn text(&mut self) -> Option<&'a str> {
        let [length] = self.bytes()?;
        std::str::from_utf8(self.0.split_off(..usize::from(length))?).ok()
    }

    fn player(&mut self) -> Option<Player> {
        let (name, rating) = (self.text()?.to_owned(), self.number()?);
        Some(Player { name, rating: (rating != 0).then_some(rating), is_bot: false })
    }

    fn summary(&mut self) -> Option<(Summary, &'a str)> {
        let players = ByColor { white: self.player()?, black: self.player()? };
        let time = self.seconds()?.zip(self.seconds()?);
        let (year, [month, day, termination, result]) = (self.number()?, self.bytes()?);
        let info = GameInfo {
            players,
            time_control: time.map(|(base, increment)| TimeControl { base, increment }),
            date: Date { year, month, day },
            start_time: 0,
            termination: *Termination::ALL.get(usize::from(termination))?,
            result: GameResult::ALL.get(usize::from(result)).copied(),
        };
        let (plies, fen) = (self.number()?.into(), self.text()?);
        Some((Summary { info, plies, has_setup: !fen.is_empty() }, fen))
    }
}

pub struct ShardWriter {
    file: BufWriter<NamedTempFile>,
    checksum: Xxh3,
    /// Where each record ends.
    ends: Vec<u32>,
    length: usize,
}

impl ShardWriter {
    pub fn create(folder: &Path) -> Result<Self> {
        let file = BufWriter::with_capacity(1 << 18, files::temporary_in(folder)?);
        let mut writer = Self { file, checksum: Xxh3::new(), ends: vec![], length: 0 };
        writer.write(MAGIC)?;
        Ok(writer)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.checksum.update(bytes);
        self.length += bytes.len();
        Ok(self.file.write_all(bytes)?)
    }

    pub fn push(&mut self, record: &[u8]) -> Result<()> {
        self.write(record)?;
        self.ends.push(self.length.try_into()?);
        Ok(())
    }

    pub fn bytes(&self) -> usize {
        self.length
    }

    /// The whole file, still under its temporary name, and its checksum.
    pub fn finish(mut self) -> Result<(NamedTempFile, u64)> {
        let count = self.ends.len() as u32;
        let index: Vec<u8> =
            self.ends.iter().chain([&count]).flat_map(|n| n.to_le_bytes()).collect();
        self.write(&index)?;
        let checksum = self.checksum.digest();
        self.write(&checksum.to_le_bytes())?;
        Ok((self.file.into_inner().map_err(|error| error.into_error())?, checksum))
    }
}

pub struct Shard {
    map: Mmap,
    index_start: usize,
    pub games: usize,
    pub checksum: u64,
}

impl Shard {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        // SAFETY: a shard is complete before it gets its name, and plywood never writes to it again.
        let map = unsafe { Mmap::map(&file)? };
        ensure!(map.starts_with(MAGIC), "not a shard of format version 1");
        let damaged = "the shard is damaged or cut off; run `plywood prepare` again";
        let (body, checksum) = map.split_last_chunk().context(damaged)?;
        let checksum = u64::from_le_bytes(*checksum);
        ensure!(xxh3_64(body) == checksum, damaged);
        let (rest, games) = body.split_last_chunk().context(damaged)?;
        let games = u32::from_le_bytes(*games) as usize;
        let index_start = rest.len().checked_sub(4 * games).context(damaged)?;
        Ok(Self { map, index_start, games, checksum })
    }

    pub fn record(&self, index: usize) -> Option<&[u8]> {
        let end = |index: usize| {
            let bytes = self.map.get(self.index_start + 4 * index..)?.first_chunk()?;
            Some(u32::from_le_bytes(*bytes) as usize)
        };
        let start = if index == 0 { MAGIC.len() } else { end(index - 1)? };
        self.map.get(start..end(index)?)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{any_game, seeded};

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn a_record_comes_back_whole(mut game in any_game(), timed in any::<bool>()) {
            if timed {
                game.clocks = (0..game.moves.len()).map(|n| (n % 3 > 0).then_some(n as f32)).collect();
            }
            let record = Record { scored: (0..game.moves.len()).map(|n| n % 5 > 0).collect(), game };
            prop_assert_eq!(Record::decode(&record.encode()), Some(record));
        }

        #[test]
        fn a_damaged_record_never_panics(game in any_game(), at in any::<usize>(), byte in any::<u8>()) {
            let mut bytes = Record { scored: vec![true; game.moves.len()], game }.encode();
            let at = at % bytes.len();
            prop_assert_eq!(Record::decode(&bytes[..at]), None);
            bytes[at] = byte;
            Record::decode(&bytes);
        }
    }
}
