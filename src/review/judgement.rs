//! A move beside the search's best.

use shakmaty::{Color, Move};

use crate::play::{BLUNDER, MISTAKE, Survey, centipawns, chances};
use crate::search::{Pv, ShortSearch};

/// With winning chances this near to 0 or 100, a game is decided.
pub const DECIDED: f64 = 15.0;
/// Of a line that is shown. The end of a search's line is the least sure part.
const SHOWN_PLIES: usize = 7;

pub struct Judgement {
    pub best: Pv,
    pub played: Pv,
}

impl Judgement {
    pub fn of_survey(survey: &Survey, played: Move) -> Self {
        Self { best: survey.best().clone(), played: survey.of(played).variation.clone() }
    }

    pub fn searched(search: &mut ShortSearch, played: Move, nodes: u64) -> Self {
        let best = search.best_of(&[], nodes);
        let is_best = best.moves[0] == played;
        let played = if is_best { best.clone() } else { search.best_of(&[played], nodes / 2) };
        Self { best: if played.score > best.score { played.clone() } else { best }, played }
    }

    /// Before the move, and after it.
    pub fn chances(&self) -> [f64; 2] {
        [self.best.score, self.played.score].map(chances)
    }

    pub fn loss(&self) -> f64 {
        let [before, after] = self.chances();
        before - after
    }

    /// The part of the loss that bears on the result.
    pub fn cost(&self) -> f64 {
        let [before, after] = self.chances().map(|it| it.clamp(DECIDED, 100.0 - DECIDED));
        before - after
    }

    /// Its name and its numeric annotation glyph. A decided game has none.
    pub fn verdict(&self) -> Option<(&'static str, &'static str)> {
        let earned = VERDICTS.iter().find(|it| self.loss() >= it.0 && self.cost() > 0.0);
        earned.map(|it| (it.1, it.2))
    }
}

pub const VERDICTS: [(f64, &str, &str); 2] =
    [(BLUNDER, "Blunder", "$4"), (MISTAKE, "Mistake", "$2")];

/// It does not stop in the middle of an exchange.
pub fn shown(Pv { moves, score, .. }: &Pv) -> &[Move] {
    let is_mate = score.mate_in().is_some();
    let quiet = (SHOWN_PLIES..moves.len()).find(|&ply| !moves[ply].is_capture());
    let settled =
        || (4..moves.len()).rfind(|&ply| !moves[ply - 1].is_capture() && !moves[ply].is_capture());
    &moves[..quiet
        .or_else(|| settled().filter(|_| !is_mate).map(|ply| ply + 1))
        .unwrap_or(moves.len())]
}

/// For White, once the move is made: in pawns, or as `#N`. `#0` is mate on the board.
pub fn eval_text(variation: &Pv, mover: Color) -> String {
    let (sign, centipawns) = (mover.fold_wb(1, -1), centipawns(variation.score));
    match variation.score.mate_in() {
        Some(moves) => format!("#{}", sign * if moves > 0 { moves - 1 } else { moves }),
        None => format!("{:.2}", f64::from(sign * centipawns) / 100.0),
    }
}
