//! Where a game stops carrying bits. Stored games depend on it, so it shares nothing with the rules
//! that other parts may change.

use shakmaty::Position;

use crate::chess::{GameResult, Line};

/// Every draw that can be claimed is claimed.
pub fn result(line: &Line) -> Option<GameResult> {
    let (ply, position) = (line.moves().len(), line.position());
    if position.is_checkmate() {
        return Some(position.turn().fold_wb(GameResult::BlackWins, GameResult::WhiteWins));
    }
    let reversible = ply.saturating_sub(position.halfmoves() as usize)..=ply;
    let is_drawn = position.is_stalemate()
        || position.is_insufficient_material()
        || position.halfmoves() >= 100
        || reversible.filter(|&earlier| line.position_at(earlier) == position).count() >= 3;
    is_drawn.then_some(GameResult::Draw)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chess::notation::parse_fen;
    use crate::testing::line_of;

    #[test]
    fn the_endings_of_version_1_are_pinned() {
        let (thrice, draw) = ("Nf3 Nf6 Ng1 Ng8 ".repeat(2), Some(GameResult::Draw));
        assert_eq!(result(&line_of(&thrice)), draw);
        assert_eq!(result(&line_of(thrice.trim_end_matches("Ng8 "))), None);
        assert_eq!(result(&line_of("f3 e5 g4 Qh4")), Some(GameResult::BlackWins));
        for (fen, expected) in [
            ("k7/8/8/8/8/8/8/K6R w - - 99 80", None),
            ("k7/8/8/8/8/8/8/K6R w - - 100 80", draw),
            ("k6R/8/1K6/8/8/8/8/8 b - - 100 80", Some(GameResult::WhiteWins)),
            ("k7/8/1Q6/8/8/8/8/K7 b - - 0 80", draw),
            ("k7/8/8/8/8/8/8/K6N w - - 0 80", draw),
            ("k7/8/8/8/8/8/8/K5NN w - - 0 80", None),
        ] {
            assert_eq!(result(&Line::new(parse_fen(fen).unwrap(), &[])), expected, "{fen}");
        }
    }
}
