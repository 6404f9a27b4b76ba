//! A few megabytes of input, coded apart from the rest.
//!
//! Its parts, each after its length: the number of games; the text before each game and after the
//! last (zstd); the forms that are spelled out (zstd); the layout; and the moves, in runs of games
//! that can be decoded side by side.

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::header::Header;
use super::layout::{END, Layout, Reader, Writer, take_text};
use super::moves::{self, Costs};
use super::scan::{Found, scan};
use super::{Decoder, Encoder, Sizes};
use crate::model::Transformer;

pub const SEGMENT_BYTES: usize = 8 << 20;
const GAMES_IN_RUN: usize = 128;
const ZSTD_LEVEL: i32 = 19;
/// Stands before a byte of a head that is [`END`] or itself, raised by one.
const ESCAPE: u8 = 1;

fn put(out: &mut Vec<u8>, part: &[u8]) {
    out.extend((part.len() as u32).to_le_bytes().iter().chain(part));
}

fn take<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8]> {
    let (length, rest) = bytes.split_first_chunk().context("a part is missing")?;
    let part;
    (part, *bytes) =
        rest.split_at_checked(u32::from_le_bytes(*length) as usize).context("a part is cut off")?;
    Ok(part)
}

fn unescaped(text: &[u8]) -> Vec<u8> {
    let mut bytes = text.iter().copied();
    let next = || {
        bytes.next().and_then(|byte| {
            if byte == ESCAPE { bytes.next().map(|it| it.wrapping_sub(1)) } else { Some(byte) }
        })
    };
    std::iter::from_fn(next).collect()
}

pub fn encode(bytes: &[u8], model: &Transformer, sizes: &mut Sizes) -> Result<Vec<u8>> {
    let (games, rest) = scan(bytes);
    let (runs, texts) = rayon::join(
        || {
            games
                .par_chunks(GAMES_IN_RUN)
                .map(|run| encode_run(run, model))
                .collect::<Result<Vec<_>>>()
        },
        || encode_texts(&games, rest, bytes),
    );
    let mut out = vec![];
    put(&mut out, &(games.len() as u32).to_le_bytes());
    let [heads, literals, layout] = texts?;
    sizes.text_bytes += (heads.len() + literals.len()) as u64;
    sizes.layout_bytes += layout.len() as u64;
    [heads, literals, layout].iter().for_each(|part| put(&mut out, part));
    for (run, costs) in runs? {
        put(&mut out, &run);
        // The run's padding and length are charged to its moves.
        sizes.move_bits += 8.0 * (run.len() + 4) as f64 - costs.endings;
        sizes.ending_bits += costs.endings;
    }
    sizes.games += games.len() as u64;
    sizes.plies += games.iter().map(|game| game.played.moves.len() as u64).sum::<u64>();
    Ok(out)
}

fn encode_run(games: &[Found], model: &Transformer) -> Result<(Vec<u8>, Costs)> {
    let (mut encoder, mut costs) = Default::default();
    for Found { header, played, .. } in games {
        moves::encode(model, header, played, &mut encoder, &mut costs)?;
    }
    Ok((Encoder::finish(encoder), costs))
}

fn encode_texts(games: &[Found], rest: &[u8], original: &[u8]) -> Result<[Vec<u8>; 3]> {
    let (mut heads, mut rebuilt) = (vec![], vec![]);
    let (mut layout, mut tape) = (Layout::new(), Writer::default());
    for game in games {
        for &byte in game.head {
            if byte <= ESCAPE { heads.extend([ESCAPE, byte + 1]) } else { heads.push(byte) }
        }
        heads.push(END);
        rebuilt.extend(game.head);
        (tape.forms, tape.clocks) =
            (game.forms.clone().into_iter(), game.clocks.clone().into_iter());
        layout.write(&mut tape, &game.header, &game.played, &mut rebuilt)?;
    }
    heads.extend(rest);
    rebuilt.extend(rest);
    ensure!(
        rebuilt == original,
        "this input would not come back the same, which is a bug in plywood"
    );
    let pack = |text: &[u8]| zstd::bulk::compress(text, ZSTD_LEVEL);
    Ok([pack(&heads)?, pack(&tape.literals)?, tape.encoder.finish()])
}

pub fn decode(mut bytes: &[u8], model: &Transformer) -> Result<Vec<u8>> {
    let count = u32::from_le_bytes(take(&mut bytes)?.try_into()?);
    let mut unpack = || anyhow::Ok(zstd::bulk::decompress(take(&mut bytes)?, 2 * SEGMENT_BYTES)?);
    let (texts, literals) = (unpack()?, unpack()?);
    let mut tape =
        Reader { decoder: Decoder::new(take(&mut bytes)?.iter().copied()), literals: &literals };
    let mut rest = &texts[..];
    let heads =
        (0..count).map(|_| take_text(&mut rest).map(unescaped)).collect::<Result<Vec<_>>>()?;
    let runs = heads
        .chunks(GAMES_IN_RUN)
        .map(|heads| Ok((heads, take(&mut bytes)?)))
        .collect::<Result<Vec<_>>>()?;
    let (mut layout, mut out) = (Layout::new(), vec![]);
    // A few runs at a time, so that a false archive is refused before it has cost much.
    for runs in runs.chunks(8 * rayon::current_num_threads()) {
        let decoded = runs.par_iter().map(|&(heads, run)| {
            let mut decoder = Decoder::new(run.iter().copied());
            let games = heads.iter().map(|head| {
                let header = Header::read(head);
                Ok((head, moves::decode(model, &header, &mut decoder)?, header))
            });
            games.collect::<Result<Vec<_>>>()
        });
        for (head, played, header) in decoded.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            out.extend(head);
            layout.write(&mut tape, &header, &played, &mut out)?;
            ensure!(out.len() <= SEGMENT_BYTES, "it unpacks to too much");
        }
    }
    out.extend(rest);
    Ok(out)
}
