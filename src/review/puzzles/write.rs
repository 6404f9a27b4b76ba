//! Puzzles as Lichess's CSV, and as PGN for a study.

use anyhow::Result;
use itertools::Itertools;
use shakmaty::Position;

use super::Puzzle;
use super::difficulty::ERROR;
use super::puzzle::ID_START;
use crate::base::Mark;
use crate::chess::notation::fen;
use crate::chess::{Phase, ply_number};
use crate::data::PUZZLE_HEADER;
use crate::review::study::Chapter;

pub const CSV_MARK: Mark = Mark::EveryRow("PuzzleId,", ID_START);
/// From such winning chances.
const GOALS: [(f64, &str); 3] = [(90.0, "crushing"), (67.0, "advantage"), (0.0, "equality")];
const LENGTHS: [&str; 4] = ["oneMove", "short", "long", "veryLong"];

/// Its motifs, and as on Lichess its goal, its length and its phase.
fn themes(Puzzle { motifs, chances, line, .. }: &Puzzle) -> String {
    let goal = GOALS.iter().find(|it| *chances >= Some(it.0)).map(|it| it.1);
    let goal = if line.position().is_checkmate() { Some("mate") } else { goal };
    let length = LENGTHS[(line.moves().len() / 2).clamp(1, LENGTHS.len()) - 1];
    let others = goal.into_iter().chain([length, Phase::of(line.position_at(1)).into()]);
    motifs.iter().map(ToString::to_string).chain(others.map(Into::into)).sorted().join(" ")
}

/// As in `Sicilian_Defense Sicilian_Defense_Najdorf_Variation`.
fn opening_tags(name: &str) -> String {
    let tag =
        |end| name.split(end).next().unwrap_or_default().replace([':', '\''], "").replace(' ', "_");
    [':', ','].map(tag).into_iter().dedup().join(" ")
}

pub fn csv(puzzles: &[Puzzle]) -> Result<String> {
    let mut table = csv::Writer::from_writer(vec![]);
    table.write_record(PUZZLE_HEADER)?;
    for it in puzzles {
        let place = |link: &String| match link.contains("lichess.org") && !link.contains('#') {
            true => format!("{link}#{}", ply_number(it.line.position_at(1))),
            false => link.clone(),
        };
        table.write_record([
            it.id.clone(),
            it.fen.clone(),
            it.moves.join(" "),
            it.difficulty.to_string(),
            ERROR.to_string(),
            "0".into(),
            "0".into(),
            themes(it),
            it.link.as_ref().map(place).unwrap_or_default(),
            it.opening.map(|it| opening_tags(it.name)).unwrap_or_default(),
        ])?;
    }
    Ok(String::from_utf8(table.into_inner()?)?)
}

/// A chapter for each, which starts with the solver to move.
pub fn chapters(puzzles: &[Puzzle]) -> Vec<String> {
    let chapter = |(number, it): (usize, &Puzzle)| {
        let position = it.line.position_at(1);
        let task = format!("{{{} to move.}}", position.turn().fold_wb("White", "Black"));
        let chapter = Chapter {
            title: format!("Puzzle {number}"),
            side: position.turn(),
            fen: Some(fen(position)),
            link: it.link.as_deref(),
            ..Chapter::default()
        };
        chapter.with(&[
            task,
            it.solution.clone(),
            format!("{{Difficulty {}: {}}}", it.difficulty, themes(it)),
        ])
    };
    (1..).zip(puzzles).map(chapter).collect()
}
