//! What winning chances cannot see: finishing a won game, and keeping up a lost one.

use shakmaty::{Move, Position, Role};

use super::Analysis;
use crate::chess::{Line, ply_number};
use crate::model::inputs::v1::net_gain;
use crate::search::Score;

/// Weaker people do stalemate, and do fail to mate.
const FINISHES_FROM: u16 = 1200;
const FAR_AHEAD: Score = Score(500);
const LOST: Score = Score(-500);
const FAR_BEHIND: i32 = -300;
/// Over these plies without a capture or a pawn move, the search takes over a won game.
const DITHERING: [f64; 2] = [16.0, 36.0];
const FINISHING_NODES: u64 = 30_000;
const FEWEST_NODES: u64 = 400;
const OPENING_PLIES: usize = 20;

/// Factors on a move's chance. None is zero, since people do play such moves.
const NEVER: f64 = 1e-7;
const SELDOM: f64 = 1e-3;
const RELUCTANTLY: f64 = 0.1;

pub struct Conduct {
    /// By a short search.
    pub best: Move,
    lead: Score,
    /// The chance that `best` is played, whatever else is preferred.
    pub urgency: f64,
    frowned_on: Vec<(Move, f64)>,
}

/// A knight goes straight back, though nothing attacks it.
fn shuffles(line: &Line, played: Move) -> bool {
    let position = line.position();
    let [.., own, _] = *line.moves() else { return false };
    let board = position.board();
    ply_number(position) < OPENING_PLIES
        && played.role() == Role::Knight
        && (played.from(), Some(played.to())) == (Some(own.to()), own.from())
        && !(own.is_capture() || played.is_capture() || position.is_check())
        && board.attacks_to(own.to(), !position.turn(), board.occupied()).is_empty()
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

/// The moves that give away two pawns or more without need. The evaluation levels off in a lost
/// game, so the search hardly minds them.
fn giveaways(line: &Line, moves: &[Move]) -> Vec<Move> {
    let gain = |played: &Move| net_gain(line.position(), *played);
    let bar = moves.iter().map(gain).max().unwrap_or(0).min(0) - 2;
    moves.iter().copied().filter(|played| gain(played) <= bar).collect()
}

impl Conduct {
    pub fn survey(analysis: &mut Analysis, rating: u16, nodes: u64) -> Self {
        let (line, moves) = (analysis.request.line, analysis.request.moves());
        let mut nodes = nodes.max(FEWEST_NODES);
        let first = analysis.best_of(&moves, nodes);
        let shuffling = moves.iter().filter(|&&played| shuffles(line, played));
        let frowned_on = shuffling.map(|&played| (played, SELDOM)).collect();
        let mut conduct =
            Self { best: first.moves[0], lead: first.score, urgency: 0.0, frowned_on };
        if rating >= FINISHES_FROM && first.score <= LOST {
            let giveaways = giveaways(line, &moves).into_iter();
            conduct.frowned_on.extend(giveaways.map(|played| (played, RELUCTANTLY)));
        }
        if rating < FINISHES_FROM || first.score < FAR_AHEAD {
            return conduct;
        }
        let [from, to] = DITHERING;
        let idle = f64::from(line.position().halfmoves());
        conduct.urgency = ((idle - from) / (to - from)).clamp(0.0, 1.0 - SELDOM);
        if conduct.urgency > 0.0 {
            nodes = nodes.max(FINISHING_NODES);
        }
        let recent = line.tail(line.position().halfmoves() as usize);
        let wasteful = moves.iter().filter_map(|&played| Some((played, waste(&recent, played)?)));
        conduct.frowned_on.extend(wasteful);
        if conduct.urgency > 0.0 || conduct.tolerance(conduct.best) < 1.0 {
            let other = analysis.best_of(&conduct.fitting(&moves), nodes);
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
    pub fn winning_chances(&self, score: Score) -> f64 {
        let relief =
            if self.lead.mate_in().is_some() { 0 } else { (FAR_BEHIND - self.lead.0).max(0) };
        Score(score.0 + relief).winning_chances()
    }
}
