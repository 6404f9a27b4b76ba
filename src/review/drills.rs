//! Mistakes as PGN for a study: a chapter for each, whose main line is the answer.

use anyhow::{Context, Result};
use itertools::Itertools;
use shakmaty::Position;

use super::Mistake;
use crate::chess::notation::{numbered, numbered_line, parse_fen, parse_uci};
use crate::data::pgn::{parse_moves, tag_line};
use crate::player::BLUNDER;

fn drill(number: usize, mistake: &Mistake) -> Result<String> {
    let Mistake {
        played_san, better_san, punishment_san, loss, kind, count, peers, stronger, ..
    } = mistake;
    let position = parse_fen(&mistake.fen)?;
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
    let mut lines = vec![
        format!("{{{} to move. Find a good move.}}", side.fold_wb("White", "Black")),
        format!(
            "{better_san} $1 {{Players of {} go wrong here {:.0}% of the time, and those of {} {:.0}%.}}",
            peers.elo,
            100.0 * peers.share,
            stronger.elo,
            100.0 * stronger.share
        ),
    ];
    for other in &mistake.accepted[1..] {
        let other = parse_uci(&position, other).context("an accepted move is illegal")?;
        lines.push(format!("({} $1 {{About as good.}})", numbered(&position, other)));
    }
    let glyph = if *loss >= BLUNDER { "$4" } else { "$2" };
    let when = if *count > 1 { format!("{count} games") } else { "the game".into() };
    let ending = mistake.ending.map_or(String::new(), |_| format!(" {}", mistake.consequence()));
    let why = format!("Played in {when}: {}, {loss:.0} points.{ending}", kind.as_str());
    lines.push(format!("({played_san} {glyph} {{{why}}} {punishment_san})"));
    // A trainer asks for every move of the main line, and only the first has been confirmed.
    let line = parse_moves(&position, &mistake.line.join(" "))?;
    if line.len() > 1 {
        let rest = numbered_line(&crate::chess::after(&position, line[0]), &line[1..]);
        lines[1].pop();
        lines[1] += &format!(" Play may go on {rest}.}}");
    }
    let tags = tags.iter().map(|(name, value)| tag_line(name, value)).join("");
    Ok(format!("{tags}\n{}\n*\n\n", lines.join("\n")))
}

pub fn drills(mistakes: &[Mistake]) -> Result<String> {
    (1..).zip(mistakes).map(|(number, mistake)| drill(number, mistake)).collect()
}
