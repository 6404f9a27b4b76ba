//! What sort of mistake a move is.

use serde::Serialize;
use shakmaty::Chess;

use super::judgement::shown;
use crate::chess::motifs::taken;
use crate::model::inputs::v1::net_gain;
use crate::search::Pv;

/// Pawns: a piece for a pawn, or the exchange.
const MATERIAL: i32 = 2;

/// What went wrong. A mistake is of the first kind that fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MistakeKind {
    /// There was a forced mate.
    MissedMate,
    /// The opponent now has one.
    AllowedMate,
    /// A piece can simply be taken.
    HungPiece,
    /// Something could simply have been taken.
    MissedCapture,
    /// The opponent wins material in a few moves.
    AllowedTactic,
    /// Material could have been won in a few moves.
    MissedTactic,
    /// None of those.
    Positional,
}

/// Pawns that the mover wins along a line. A last capture may yet be answered, and does not count.
fn material_won(variation: &Pv) -> i32 {
    let moves = shown(variation);
    let settled = moves.iter().rposition(|&it| taken(it) == 0).map_or(0, |last| last + 1);
    moves[..settled].iter().zip([1, -1].iter().cycle()).map(|(&it, sign)| sign * taken(it)).sum()
}

impl MistakeKind {
    pub(super) const ALL: [Self; 7] = [
        Self::MissedMate,
        Self::AllowedMate,
        Self::HungPiece,
        Self::MissedCapture,
        Self::AllowedTactic,
        Self::MissedTactic,
        Self::Positional,
    ];

    pub(super) fn of(position: &Chess, best: &Pv, played: &Pv) -> Self {
        let [best_gain, own_gain] = [best, played].map(|it| net_gain(position, it.moves[0]));
        let [best_won, own_won] = [best, played].map(material_won);
        let is_taken = played.moves.get(1).is_some_and(|reply| reply.is_capture());
        let mates = |it: &Pv| it.score.mate_in().map_or(0, i32::signum);
        let fits = [
            mates(best) > 0,
            mates(played) < 0,
            is_taken && own_gain <= best_gain.min(0) - MATERIAL,
            best.moves[0].is_capture() && best_gain > own_gain.max(0),
            own_won <= best_won.min(0) - MATERIAL,
            best_won >= own_won.max(0) + MATERIAL,
        ];
        fits.iter().position(|&it| it).map_or(Self::Positional, |index| Self::ALL[index])
    }

    /// As in `hung piece`.
    pub fn as_str(self) -> &'static str {
        [
            "missed mate",
            "allowed mate",
            "hung piece",
            "missed capture",
            "allowed tactic",
            "missed tactic",
            "positional",
        ][self as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chess::Line;
    use crate::chess::notation::parse_fen;
    use crate::data::pgn::parse_moves;
    use crate::review::judgement::Judgement;
    use crate::search::{Request, ShortSearch, StopRules};

    #[test]
    fn each_kind_is_told_from_the_others() {
        let cases = [
            ("6k1/5ppp/8/8/8/8/5PPP/R5K1 w", "Kf1"),
            ("r5k1/5ppp/8/8/8/1R6/5PPP/6K1 w", "Rb7"),
            ("6k1/5pp1/1n2p2p/8/8/2N4P/5PP1/6K1 w", "Nd5"),
            ("6k1/5pp1/7p/3n4/8/2N4P/5PP1/6K1 w", "Ne2"),
            ("6k1/5pp1/7p/8/3n4/7P/5PP1/R5K1 w", "Rc1"),
            ("2r3k1/5pp1/7p/3N4/8/7P/5PPK/8 w", "Ne3"),
            ("8/4k3/8/4K3/4P3/8/8/8 b", "Kd8"),
        ];
        for ((fen, word), kind) in cases.into_iter().zip(MistakeKind::ALL) {
            let line = Line::new(parse_fen(fen).unwrap(), &[]);
            let played = parse_moves(line.position(), word).unwrap()[0];
            let request = Request::new(&line, StopRules::default());
            let Judgement { best, played } =
                ShortSearch::run(request, |it| Judgement::searched(it, played, 3000)).unwrap();
            assert_eq!(MistakeKind::of(line.position(), &best, &played), kind, "{fen}");
        }
    }
}
