//! A mistake in words, made only of facts of its lines.

use std::ops::RangeInclusive;

use itertools::Itertools;
use shakmaty::{Chess, Move, Position, Role};

use super::judgement::shown;
use super::tactic::{Spoils, Tactic, played_out, settled};
use crate::chess::motifs::{Combination, is_pinned};
use crate::chess::notation::{numbered, numbered_line};
use crate::chess::{Motif, Phase, after};
use crate::play::chances;
use crate::search::Pv;

/// For such winning chances. The gaps are wider than a short search's error.
const PROSPECTS: [(RangeInclusive<f64>, &str); 4] = [
    (90.0..=100.0, "keeps a winning position"),
    (68.0..=90.0, "keeps the advantage"),
    (42.0..=58.0, "holds"),
    (0.0..=15.0, "resists longer"),
];
const NUMERALS: [&str; 7] = ["two", "three", "four", "five", "six", "seven", "eight"];

/// In moves. A search may not have found the shortest way to a longer one.
const LONGEST_MATE: i32 = 5;
/// Pawns. Less than this is not what was missed, if the move has left the player worse off.
const PIECE: i32 = 3;

fn name(role: Role) -> &'static str {
    ["pawn", "knight", "bishop", "rook", "queen", "king"][role as usize - 1]
}

/// As in `a rook and two pawns`.
fn pieces(roles: &[Role]) -> String {
    let some = |(count, &role): (usize, &Role)| match (count, role) {
        (1, Role::Queen) => "the queen".into(),
        (1, _) => format!("a {}", name(role)),
        _ => format!("{} {}s", NUMERALS.get(count - 2).unwrap_or(&"many"), name(role)),
    };
    roles.iter().dedup_with_count().map(some).join(" and ")
}

fn material(Spoils { won, lost, has_promotion }: &Spoils) -> String {
    match (&won[..], &lost[..]) {
        _ if *has_promotion => "material".into(),
        ([Role::Rook], [Role::Knight | Role::Bishop]) => "the exchange".into(),
        (_, []) => pieces(won),
        _ => format!("{} for {}", pieces(won), pieces(lost)),
    }
}

/// As in `a fork of the king and the rook`.
fn noun(Tactic { motif, targets, .. }: &Tactic) -> String {
    let all = targets
        .iter()
        .map(|it| it.0)
        .dedup_with_count()
        .map(|(count, role)| format!("the {}{}", name(role), if count > 1 { "s" } else { "" }));
    let (all, (role, square)) = (all.collect_vec().join(" and "), targets[0]);
    match motif {
        Motif::HangingPiece => format!("the undefended {} on {square}", name(role)),
        Motif::Fork => format!("a fork of {all}"),
        Motif::Pin => format!("a pin of {all}"),
        Motif::Skewer => "a skewer".into(),
        Motif::DiscoveredAttack | Motif::DoubleCheck if role == Role::King => {
            "a discovered check".into()
        }
        Motif::DiscoveredAttack => format!("a discovered attack on {all}"),
        Motif::TrappedPiece => format!("a trap for {all}"),
        Motif::Deflection => format!("the deflection of {all}'s defender"),
        Motif::CapturingDefender => format!("the capture of {all}'s defender"),
        Motif::BackRankMate => "a back-rank mate".into(),
        Motif::SmotheredMate => "a smothered mate".into(),
        _ => "mate".into(),
    }
}

/// A mistake's position and lines.
pub struct Lines<'a> {
    pub position: &'a Chess,
    /// The opponent's last move.
    pub lead_in: Option<Move>,
    pub played: &'a Pv,
    /// The search's choice, and the move that is recommended.
    pub best: &'a Pv,
    pub better: &'a Pv,
    /// The rule by which the move drew the game.
    pub ending: Option<&'static str>,
}

/// As in `a back-rank mate in 2: 30. Re8+ Rxe8 31. Rxe8#`.
fn mate(position: &Chess, moves: &[Move], length: i32) -> (String, Option<Motif>) {
    let ends_in_mate = Combination::new(position, None, moves).position(moves.len()).is_checkmate();
    let is_whole =
        ends_in_mate && moves.len().div_ceil(2) == length as usize && length <= LONGEST_MATE;
    let moves = if is_whole { moves } else { &moves[..moves.len().min(LONGEST_MATE as usize)] };
    let tactic =
        is_whole.then(|| Tactic::of(position, None, moves, &Spoils::of(moves, 0))).flatten();
    let (kind, line) =
        (tactic.as_ref().map_or("mate".into(), noun), numbered_line(position, moves));
    let words = match (is_whole, moves) {
        (true, _) => format!("{kind} in {length}: {line}"),
        (false, []) => "a forced mate".into(),
        (false, _) => format!("a forced mate, starting {line}"),
    };
    (words, tactic.map(|it| it.motif))
}

/// A sentence on what a puzzle's solution does.
pub fn solved(position: &Chess, lead_in: Option<Move>, moves: &[Move]) -> String {
    let (line, whole) = (numbered_line(position, moves), played_out(position, moves));
    if Combination::new(position, None, moves).position(moves.len()).is_checkmate() {
        return format!("It is {}.", mate(position, moves, moves.len().div_ceil(2) as i32).0);
    }
    let (settled, gain) = settled(position, &whole);
    let spoils = Spoils::of(settled, 0);
    match Tactic::of(position, lead_in, settled, &spoils) {
        _ if gain <= 0 => format!("In {line}, each move is the only good one."),
        Some(it) if it.motif == Motif::HangingPiece => format!("{line} wins {}.", noun(&it)),
        Some(it) => format!("{line} wins {} by {}.", material(&spoils), noun(&it)),
        None if spoils.won.is_empty() => format!("{line} promotes a pawn."),
        None => format!("{line} wins {}.", material(&spoils)),
    }
}

impl Lines<'_> {
    fn lost(&self, moves: &[Move]) -> (String, Option<Motif>) {
        let (next, spoils) = (after(self.position, moves[0]), Spoils::of(moves, 1));
        let (line, material) = (numbered_line(&next, &moves[1..]), material(&spoils));
        let Some(tactic) = Tactic::of(&next, Some(moves[0]), &moves[1..], &spoils) else {
            let words = if spoils.won.is_empty() {
                format!("lets a pawn promote: {line}")
            } else {
                format!("loses {material} to {line}")
            };
            return (words, None);
        };
        let left = |how| {
            format!("leaves the {} on {} {how}", name(tactic.targets[0].0), tactic.targets[0].1)
        };
        let what = match (tactic.motif, &tactic.targets[..]) {
            (Motif::HangingPiece, _) => left("undefended"),
            (Motif::Pin, &[(role, square)])
                if next.board().piece_at(square) == Some(role.of(self.position.turn()))
                    && is_pinned(next.board(), square) =>
            {
                left("pinned")
            }
            _ => format!("allows {}", noun(&tactic)),
        };
        (format!("{what}, and {line} wins {material}"), Some(tactic.motif))
    }

    fn missed(&self, moves: &[Move]) -> (String, Option<Motif>) {
        let (line, spoils) = (numbered_line(self.position, moves), Spoils::of(moves, 0));
        let takes_there = self.played.moves[0].to() == moves[0].to();
        if !takes_there && Combination::new(self.position, self.lead_in, moves).is_recapture() {
            return (format!("fails to take back with {line}"), None);
        }
        match Tactic::of(self.position, self.lead_in, moves, &spoils) {
            Some(it) => {
                (format!("misses {}: {line} wins {}", noun(&it), material(&spoils)), Some(it.motif))
            }
            None if spoils.won.is_empty() => {
                (format!("misses {line}, which promotes a pawn"), None)
            }
            None => (format!("misses {line}, which wins {}", material(&spoils)), None),
        }
    }

    /// One sentence or two, and the motif that they name.
    pub fn explained(&self) -> (String, Option<Motif>) {
        let Self { position, played, best, better, .. } = *self;
        let next = after(position, played.moves[0]);
        let [(own, own_gain), (good, good_gain)] =
            [played, better].map(|it| settled(position, &it.moves));
        let allowing = |(words, motif)| (format!("allows {words}"), motif);
        let is_point = better.score.mate_in().is_none()
            && (good_gain >= PIECE || chances(better.score) + chances(played.score) >= 90.0);
        // What was missed has the better move in it already.
        let ((fault, motif), is_missed) =
            match (self.ending, played.score.mate_in(), best.score.mate_in()) {
                (Some(rule), ..) => ((format!("draws by {rule}"), None), false),
                (_, Some(length @ ..0), _) => {
                    (allowing(mate(&next, &played.moves[1..], -length)), false)
                }
                (_, None, Some(length @ 1..)) => {
                    let (words, motif) = mate(position, &best.moves, length);
                    ((format!("misses {words}"), motif), true)
                }
                _ if own_gain < good_gain.min(0) && (-own_gain >= good_gain || !is_point) => {
                    (self.lost(own), false)
                }
                _ if good_gain > own_gain.max(0) && is_point => (self.missed(good), true),
                _ => match &shown(played)[1..] {
                    [] => (("allows a draw".into(), None), false),
                    reply => (allowing((numbered_line(&next, reply), None)), false),
                },
            };
        let mut words = format!("{} {fault}.", numbered(position, played.moves[0]));
        if !is_missed {
            let prospect = match better.score.mate_in() {
                Some(length @ 1..=LONGEST_MATE) => format!("mates in {length}"),
                // Only a mate is sure there: a fortress or a pawn race lies beyond the search.
                _ if Phase::of(position) == Phase::Endgame => "is better".into(),
                _ => PROSPECTS
                    .iter()
                    .find(|it| it.0.contains(&chances(better.score)))
                    .map_or("is better", |it| it.1)
                    .into(),
            };
            words += &format!(" {} {prospect}.", numbered(position, better.moves[0]));
        }
        (words, motif)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chess::Game;
    use crate::data::pgn::parse_moves;
    use crate::review::judgement::Judgement;
    use crate::search::{Request, ShortSearch, StopRules};

    fn explained(start: &str, word: &str) -> String {
        let line = Game::from_text(start).unwrap().line;
        let (position, lead_in) = (line.position(), line.moves().last().copied());
        let played = parse_moves(position, word).unwrap()[0];
        let request = Request::new(&line, StopRules::default());
        let Judgement { best, played } =
            &ShortSearch::run(request, |it| Judgement::searched(it, played, 20_000)).unwrap();
        Lines { position, lead_in, played, best, better: best, ending: None }.explained().0
    }

    #[test]
    fn a_sentence_names_the_motif_and_the_material() {
        let cases = [
            (
                "6k1/5ppp/8/8/8/8/5PPP/R5K1 w - - 0 30",
                "Kf1",
                "30. Kf1 misses a back-rank mate in 1: 30. Ra8#.",
            ),
            ("e4 e5 Bc4 Nc6 Qh5", "Nf6", "3... Nf6 allows mate in 1: 4. Qxf7#. 3... g6 holds."),
            ("d4 e6 Nf3", "Qg5", "2... Qg5 leaves the queen on g5 undefended, and 3. "),
            ("e4 e5 Nf3 Nc6 Bb5 a6 Bxc6", "h6", "4... h6 fails to take back with 4... dxc6."),
            (
                "6k1/5pp1/7p/8/3n4/7P/5PP1/R5K1 w - - 0 30",
                "Rc1",
                "30. Rc1 allows a fork of the king and the rook, and 30... Ne2+ 31. Kf1 Nxc1 wins a rook.",
            ),
            (
                "2r3k1/5pp1/7p/3N4/8/7P/5PPK/8 w - - 0 30",
                "Ne3",
                "30. Ne3 misses a fork of the king and the rook: 30. Ne7+ Kf8 31. Nxc8 wins a rook.",
            ),
            ("8/4k3/8/4K3/4P3/8/8/8 b - - 0 50", "Kd8", "50... Kd8 lets a pawn promote: 51. K"),
            (
                "4k3/5pp1/4n2p/8/3P4/7P/5PP1/B3RK2 b - - 0 30",
                "h5",
                "30... h5 leaves the knight on e6 pinned, and 31. d5 ",
            ),
        ];
        for (start, word, expected) in cases {
            let sentence = explained(start, word);
            assert!(sentence.starts_with(expected), "{sentence}");
        }
    }

    #[test]
    fn a_move_that_takes_back_does_not_fail_to() {
        let sentence = explained("4k3/pp3ppp/8/b2n4/8/2N5/PP3PPP/2Q1K3 b - - 0 20 Nxc3", "Qxc3");
        assert!(sentence.starts_with("21. Qxc3 ") && !sentence.contains("take back"), "{sentence}");
    }

    #[test]
    fn even_trades_are_left_out_of_the_material() {
        assert_eq!(pieces(&[Role::Pawn; 3]), "three pawns");
        let words =
            |moves: &str| material(&Spoils::of(Game::from_moves(moves).unwrap().line.moves(), 0));
        assert_eq!(words("e4 e5 Nf3 Nc6 Bb5 a6 Bxc6 dxc6 Nxe5"), "a pawn");
        assert_eq!(words("b3 g6 Bb2 Bh6 Bxh8 Nf6 Bxf6 exf6"), "a rook");
        assert_eq!(words("d4 e5 dxe5 Qg5 Bxg5 h6 e3 hxg5"), "the queen and a pawn for a bishop");
    }
}
