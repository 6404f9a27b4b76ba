//! Mistakes as PGN for a study: a chapter for each, whose main line is the answer.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use shakmaty::Position;

use super::Mistake;
use super::judgement::VERDICTS;
use super::mistake::OnBoard;
use crate::base::Mark;
use crate::chess::after;
use crate::chess::notation::{numbered, numbered_line};
use crate::data::pgn::tag_line;

pub const MARK: Mark = Mark::EveryGame("[Annotator \"plywood\"]");
/// The most that a Lichess study takes.
const CHAPTERS: usize = 64;
pub const MOST_DRILLS: usize = 10_000;

fn drill(number: usize, mistake: &Mistake) -> String {
    let Mistake {
        played_san, better_san, punishment_san, loss, kind, count, peers, stronger, ..
    } = mistake;
    let OnBoard { position, accepted, line, .. } = &mistake.board;
    let (side, title) = (position.turn(), format!("Drill {number}"));
    let name = |name: &str| if name.is_empty() { "?".to_owned() } else { name.to_owned() };
    let tags = [
        ("Event", title.clone()),
        ("Site", mistake.link.clone().unwrap_or("?".into())),
        ("Date", mistake.date.clone()),
        ("Round", "?".into()),
        ("White", name(&mistake.white)),
        ("Black", name(&mistake.black)),
        ("Result", "*".into()),
        ("SetUp", "1".into()),
        ("FEN", mistake.fen.clone()),
        ("ChapterName", title),
        ("Orientation", side.to_string()),
        ("Annotator", "plywood".into()),
    ];
    // A trainer asks for every move of the main line, and only the first has been confirmed. Lichess
    // turns a lesson toward whoever makes the last move of that line, unless there is a result.
    let rest = numbered_line(&after(position, line[0]), &line[1..]);
    let rest = if rest.is_empty() { rest } else { format!(" Play may go on {rest}.") };
    let mut lines = vec![
        format!("{{{} to move. Find a good move.}}", side.fold_wb("White", "Black")),
        format!(
            "{better_san} $1 {{Players of {} go wrong here {:.0}% of the time, and those of {} {:.0}%.{rest}}}",
            peers.elo,
            100.0 * peers.share,
            stronger.elo,
            100.0 * stronger.share
        ),
    ];
    lines.extend(
        accepted[1..]
            .iter()
            .map(|&it| format!("({} $1 {{About as good.}})", numbered(position, it))),
    );
    let glyph = VERDICTS.iter().find(|it| *loss >= it.0).map_or("", |it| it.2);
    let when = if *count > 1 { format!("{count} games") } else { "the game".into() };
    let ending = mistake.ending.map_or(String::new(), |_| format!(" {}", mistake.consequence()));
    let why = format!("Played in {when}: {}, {loss:.0} points.{ending}", kind.as_str());
    lines.push(format!("({played_san} {glyph} {{{why}}} {punishment_san})"));
    let tags = tags.iter().map(|(name, value)| tag_line(name, value)).join("");
    format!("{tags}\n{}\n*\n\n", lines.join("\n"))
}

/// Enough for so many drills.
pub fn paths(first: &Path, drills: usize) -> Vec<PathBuf> {
    let numbered = |number| {
        let mut name = first.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        first.with_file_name(name).with_added_extension(first.extension().unwrap_or_default())
    };
    [first.into()]
        .into_iter()
        .chain((2..=drills.min(MOST_DRILLS).div_ceil(CHAPTERS)).map(numbered))
        .collect()
}

/// At least one.
pub fn studies(mistakes: &[Mistake]) -> Vec<String> {
    let all = (1..).zip(mistakes).map(|(number, mistake)| drill(number, mistake)).collect_vec();
    all.chunks(CHAPTERS).map(<[_]>::concat).pad_using(1, |_| String::new()).collect()
}
