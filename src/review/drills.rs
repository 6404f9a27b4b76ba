//! Mistakes as PGN for a study: a chapter for each, whose main line is the answer.

use shakmaty::Position;

use super::Mistake;
use super::judgement::VERDICTS;
use super::mistake::OnBoard;
use super::study::Chapter;
use crate::chess::after;
use crate::chess::notation::{numbered, numbered_line};

pub const MOST_DRILLS: usize = 10_000;

pub fn drill(title: String, mistake: &Mistake) -> String {
    let Mistake {
        played_san,
        better_san,
        punishment_san,
        loss,
        explanation,
        count,
        peers,
        stronger,
        ..
    } = mistake;
    let OnBoard { position, accepted, line, .. } = &mistake.board;
    let side = position.turn();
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
    let why = format!("Played in {when}: {}. {explanation}", mistake.fall());
    lines.push(format!("({played_san} {glyph} {{{why}}} {punishment_san})"));
    let Mistake { fen, link, date, white, black, .. } = mistake;
    Chapter {
        title,
        side,
        fen: Some(fen.clone()),
        link: link.as_deref(),
        date,
        players: [white, black],
    }
    .with(&lines)
}

pub fn drills(mistakes: &[Mistake]) -> Vec<String> {
    (1..).zip(mistakes).map(|(number, mistake)| drill(format!("Drill {number}"), mistake)).collect()
}
