//! What winning chances cannot see: finishing a won game, and keeping up a lost one.

use shakmaty::{Chess, Move, Position};

use super::Skill;
use crate::chess::Line;
use crate::search::{RawScore, ShortSearch};

const FAR_AHEAD: RawScore = RawScore(500);
const FAR_BEHIND: i32 = -300;
const FINISHING_NODES: u64 = 30_000;
const FEWEST_NODES: u64 = 400;

/// Factors on a move's chance. None is zero, since people do play such moves.
const NEVER: f64 = 1e-7;
const SELDOM: f64 = 1e-3;

pub struct Conduct {
    /// By a short search.
    pub best: Move,
    pub lead: RawScore,
    /// The chance that `best` is played, whatever else is preferred.
    pub urgency: f64,
    frowned_on: Vec<(Move, f64)>,
}

/// Over these plies without a capture or a pawn move, the search takes over a won game. Minor
/// pieces need most of the fifty moves.
fn patience(position: &Chess) -> [f64; 2] {
    let own = position.board().material_side(position.turn());
    if own.queen + own.rook + own.pawn > 0 { [16.0, 36.0] } else { [0.0, 8.0] }
}

/// The factor on a move that draws, lets the opponent draw at once, or brings a position back.
fn waste(recent: &Line, played: Move) -> Option<f64> {
    let (mut line, mover) = (recent.clone(), recent.position().turn());
    line.play(played);
    let (ply, position) = (line.moves().len(), line.position());
    let draws = |&reply: &Move| match reply.is_capture() {
        true => line.after(ply, reply).has_insufficient_material(mover),
        false => position.halfmoves() >= 7 && line.occurrences_after(ply, reply) >= 2,
    };
    let occurrences = line.occurrences_at(ply);
    if occurrences >= 3 || position.is_stalemate() || position.legal_moves().iter().any(draws) {
        Some(NEVER)
    } else {
        (occurrences == 2).then_some(SELDOM)
    }
}

impl Conduct {
    pub fn survey(search: &mut ShortSearch, skill: Skill, nodes: u64) -> Self {
        let (line, moves) = (search.request.line, search.request.moves());
        let mut nodes = nodes.max(FEWEST_NODES);
        let first = search.best_of(&moves, nodes);
        let mut conduct =
            Self { best: first.moves[0], lead: first.score, urgency: 0.0, frowned_on: vec![] };
        if !conduct.is_far_ahead() || !skill.finishes(line.position()) {
            return conduct;
        }
        let [from, to] = patience(line.position());
        let idle = f64::from(line.position().halfmoves());
        conduct.urgency = ((idle - from) / (to - from)).clamp(0.0, 1.0 - SELDOM);
        if conduct.urgency > 0.0 {
            nodes = nodes.max(FINISHING_NODES);
        }
        let recent = line.tail(line.position().halfmoves() as usize);
        let wasteful = moves.iter().filter_map(|&played| Some((played, waste(&recent, played)?)));
        conduct.frowned_on.extend(wasteful);
        if conduct.urgency > 0.0 || conduct.tolerance(conduct.best) < 1.0 {
            let other = search.best_of(&conduct.fitting(&moves), nodes);
            if other.score >= FAR_AHEAD {
                conduct.best = other.moves[0];
            } else {
                // Going back once may be the only way to keep the lead.
                conduct
                    .frowned_on
                    .retain(|&(played, factor)| played != conduct.best || factor == NEVER);
                conduct.urgency = 0.0;
            }
        }
        conduct
    }

    pub fn is_far_ahead(&self) -> bool {
        self.lead >= FAR_AHEAD
    }

    pub fn tolerance(&self, played: Move) -> f64 {
        self.frowned_on.iter().filter(|it| it.0 == played).map(|it| it.1).product()
    }

    /// Those that are frowned on least.
    pub fn fitting(&self, moves: &[Move]) -> Vec<Move> {
        let most = moves.iter().map(|&played| self.tolerance(played)).fold(0.0, f64::max);
        moves.iter().copied().filter(|&played| self.tolerance(played) == most).collect()
    }

    /// In a lost game no move has chances, and a piece would be worth nothing. So the game is
    /// taken to be only nearly lost.
    pub fn winning_chances(&self, score: RawScore) -> f64 {
        let relief =
            if self.lead.mate_in().is_some() { 0 } else { (FAR_BEHIND - self.lead.0).max(0) };
        RawScore(score.0 + relief).winning_chances()
    }
}
