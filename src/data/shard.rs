//! The shard file: games as records, then an index. `docs/formats.md` has the layout.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result, ensure};
use shakmaty::{ByColor, Position};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::Xxh3;

use crate::base::{files, locked};
use crate::chess::{
    Date, GameInfo, GameRecord, GameResult, Participant, Termination, TimeControl, notation, vocab,
};

const MAGIC: &[u8; 12] = b"PLYSHARD\x01\0\0\0";
/// The number of games, and the checksum.
const TAIL_BYTES: u64 = 12;
const BUFFER_BYTES: usize = 1 << 18;
const DAMAGED: &str = "the shard is damaged or cut off; run `plywood prepare` again";
/// Set on a move token that stays out of the loss.
const UNSCORED: u16 = 1 << 15;

/// A stored game.
#[derive(Clone, Debug, PartialEq)]
pub struct ShardRecord {
    pub game: GameRecord,
    /// For each move, whether training learns to predict it.
    pub scored: Vec<bool>,
}

/// What a record says without its moves being replayed.
pub struct Summary {
    pub info: GameInfo,
    pub plies: usize,
    pub has_setup: bool,
}

impl ShardRecord {
    pub fn encode(&self) -> Vec<u8> {
        let GameRecord { info, setup, moves, clocks } = &self.game;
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
        let mut game = GameRecord { info: summary.info, setup, ..GameRecord::default() };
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

    fn player(&mut self) -> Option<Participant> {
        let (name, rating) = (self.text()?.to_owned(), self.number()?);
        Some(Participant { name, rating: (rating != 0).then_some(rating), is_bot: false })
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
        let file = BufWriter::with_capacity(BUFFER_BYTES, files::temporary_in(folder)?);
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

/// Read piece by piece and not mapped, so that memory does not grow with the data.
pub struct Shard {
    file: Mutex<File>,
    pub index_start: u64,
    pub games: u64,
    pub checksum: u64,
}

fn read_at(file: &mut File, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn offsets(index: &[u8]) -> impl Iterator<Item = u64> {
    index.as_chunks().0.iter().map(|&end| u32::from_le_bytes(end).into())
}

impl Shard {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = File::open(path)?;
        let length = file.metadata()?.len();
        let head = read_at(&mut file, 0, length.min(MAGIC.len() as u64))?;
        let version = head.strip_prefix(&MAGIC[..8]).and_then(|version| version.try_into().ok());
        files::check_version(u32::from_le_bytes(version.context("not a shard")?), 1)?;
        let tail_start = length - TAIL_BYTES;
        let tail = read_at(&mut file, tail_start, TAIL_BYTES)?;
        let games = u64::from(u32::from_le_bytes(tail[..4].try_into()?));
        let checksum = u64::from_le_bytes(tail[4..].try_into()?);
        file.rewind()?;
        let mut hash = Xxh3::new();
        io::copy(&mut BufReader::with_capacity(BUFFER_BYTES, (&file).take(length - 8)), &mut hash)?;
        ensure!(hash.digest() == checksum, DAMAGED);
        let index_start = tail_start.checked_sub(4 * games).context(DAMAGED)?;
        Ok(Self { file: file.into(), index_start, games, checksum })
    }

    fn file(&self) -> MutexGuard<'_, File> {
        locked(&self.file)
    }

    fn length_between(&self, start: u64, end: u64) -> Result<u64> {
        end.checked_sub(start).filter(|_| end <= self.index_start).context(DAMAGED)
    }

    /// Of a record's bytes.
    pub fn place(&self, index: u64) -> Result<Range<u64>> {
        let index_bytes = read_at(&mut self.file(), self.index_start + 4 * index - 4, 8)?;
        let ends: Vec<_> = offsets(&index_bytes).collect();
        let start = if index == 0 { MAGIC.len() as u64 } else { ends[0] };
        Ok(start..start + self.length_between(start, ends[1])?)
    }

    pub fn record(&self, index: u64) -> Result<Vec<u8>> {
        let Range { start, end } = self.place(index)?;
        Ok(read_at(&mut self.file(), start, end - start)?)
    }

    /// In order, which is much faster than one by one.
    pub fn for_each_record(&self, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let (mut file, mut start, mut bytes) = (self.file(), MAGIC.len() as u64, vec![]);
        let index = read_at(&mut file, self.index_start, 4 * self.games)?;
        file.seek(SeekFrom::Start(start))?;
        let mut records = BufReader::with_capacity(BUFFER_BYTES, &*file);
        for end in offsets(&index) {
            bytes.resize(self.length_between(std::mem::replace(&mut start, end), end)? as usize, 0);
            records.read_exact(&mut bytes)?;
            visit(&bytes)?;
        }
        Ok(())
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
            let record = ShardRecord { scored: (0..game.moves.len()).map(|n| n % 5 > 0).collect(), game };
            prop_assert_eq!(ShardRecord::decode(&record.encode()), Some(record));
        }

        #[test]
        fn a_damaged_record_never_panics(game in any_game(), at in any::<usize>(), byte in any::<u8>()) {
            let mut bytes = ShardRecord { scored: vec![true; game.moves.len()], game }.encode();
            let at = at % bytes.len();
            prop_assert_eq!(ShardRecord::decode(&bytes[..at]), None);
            bytes[at] = byte;
            ShardRecord::decode(&bytes);
        }
    }
}
