//! What a line surely does: the mate that it gives or the material that it wins, and by which motif.

use itertools::Itertools;
use shakmaty::{Chess, Move, Position, Role, Square};

use crate::chess::motifs::{Combination, Sighting, is_pinned, pinner, taken, worth};
use crate::chess::{Motif, after};
use crate::model::inputs::v1::net_gain;

/// The end of a search's line is its least sure part.
const TRUSTED_PLIES: usize = 12;
/// In pawns.
const MAIN_GAIN: i32 = 2;
/// A motif that shows later than this is not the point of a line.
const LAST_MOTIF_PLY: usize = 4;

fn winning_capture(position: &Chess) -> Option<Move> {
    let gains = position.capture_moves().into_iter().map(|it| (net_gain(position, it), it));
    gains.filter(|it| it.0 > 0).max_by_key(|it| it.0).map(|it| it.1)
}

/// A short search's line, and then the captures that it leaves on the board.
pub fn played_out(position: &Chess, moves: &[Move]) -> Vec<Move> {
    let (mut position, mut moves) =
        (moves.iter().fold(position.clone(), |at, &it| after(&at, it)), moves.to_vec());
    while let Some(capture) = winning_capture(&position).filter(|_| moves.len() < TRUSTED_PLIES) {
        position.play_unchecked(capture);
        moves.push(capture);
    }
    moves
}

/// The start of a line, up to where the material comes to rest, and the pawns that its first mover has
/// gained by then. A mate is taken whole.
pub fn settled<'a>(position: &Chess, moves: &'a [Move]) -> (&'a [Move], i32) {
    let line = Combination::new(position, None, moves);
    let is_calm = |ply: usize, ahead: usize| {
        let at = line.position(ply);
        !at.is_check()
            && moves[ply..].iter().take(ahead).all(|&it| taken(it) == 0)
            && (ply < moves.len() || winning_capture(at).is_none())
    };
    if line.position(moves.len()).is_checkmate() {
        return (moves, line.balance(moves.len()));
    }
    let rests = (1..=moves.len().min(TRUSTED_PLIES)).filter(|&ply| is_calm(ply, 2)).collect_vec();
    let Some(&last) = rests.last() else { return (&moves[..0], 0) };
    let (sign, whole) = (line.balance(last).signum(), line.balance(last).abs());
    // What comes after the main gain only makes the line longer.
    let is_end = |&ply: &usize| {
        let gain = sign * line.balance(ply);
        let mut later =
            rests.iter().filter(|&&rest| rest > ply).map(|&rest| sign * line.balance(rest));
        gain >= whole.min(MAIN_GAIN) && later.all(|it| it >= (gain - 1).max(1))
    };
    let rest = rests.iter().copied().find(is_end).unwrap_or(last);
    let end =
        moves[..rest].iter().rposition(|&it| taken(it) > 0).map_or(rest, |capture| capture + 1);
    (&moves[..end], line.balance(end))
}

/// What changes hands along a line, less the even trades.
pub struct Spoils {
    /// By the attacker, the most valuable first.
    pub won: Vec<Role>,
    pub lost: Vec<Role>,
    pub has_promotion: bool,
}

impl Spoils {
    /// `first` is the ply of the attacker's first move.
    pub fn of(moves: &[Move], first: usize) -> Self {
        let captures =
            |from| moves.iter().skip(from).step_by(2).filter_map(|it| it.capture()).collect_vec();
        let (mut won, mut lost) = (captures(first), captures(1 - first));
        for is_even in [|a, b| a == b, |a, b| worth(a) == worth(b)] as [fn(Role, Role) -> bool; 2] {
            lost.retain(|&own| {
                won.iter().position(|&it| is_even(it, own)).map(|at| won.remove(at)).is_none()
            });
        }
        [&mut won, &mut lost].into_iter().for_each(|roles| roles.sort_by(|a, b| b.cmp(a)));
        Self { won, lost, has_promotion: moves.iter().any(|it| it.is_promotion()) }
    }
}

/// The motif by which a line wins, and the pieces that it is aimed at.
pub struct Tactic {
    pub motif: Motif,
    /// The most valuable first.
    pub targets: Vec<(Role, Square)>,
}

impl Tactic {
    /// A line often shows a motif in passing. This is the first that gives the mate, or that leads to
    /// the capture of one of the spoils.
    pub fn of(
        position: &Chess,
        lead_in: Option<Move>,
        moves: &[Move],
        spoils: &Spoils,
    ) -> Option<Self> {
        let line = Combination::new(position, lead_in, moves);
        let is_mate = line.position(moves.len()).is_checkmate();
        // An even trade of a piece of the same kind is not what wins it.
        let pays = |ply: usize| {
            let Some(played) = moves.get(ply) else { return false };
            let is_taken_back = moves.get(ply + 1).is_some_and(|it| it.to() == played.to());
            played.capture().is_some_and(|it| {
                spoils.won.contains(&it) && (!is_taken_back || worth(it) > worth(played.role()))
            })
        };
        let is_sure = |&Sighting { motif, ply, targets }: &Sighting| {
            let (played, reply) = (moves[ply], moves.get(ply + 1));
            // A check may come in between.
            let hit = (ply + 2..moves.len().min(ply + 5)).step_by(2).find_map(|later| {
                let is_same_piece = moves[ply..later].iter().all(|it| it.to() != moves[later].to());
                (targets.contains(moves[later].to()) && is_same_piece && pays(later))
                    .then_some(moves[later])
            });
            let board = line.position(ply + 1).board();
            match motif {
                _ if is_mate => motif >= Motif::BackRankMate,
                _ if ply > LAST_MOTIF_PLY => false,
                Motif::Fork => hit.is_some_and(|it| it.from() == Some(played.to())),
                Motif::Pin => {
                    let guards = targets.into_iter().any(|it| {
                        pinner(board, it).is_some() && board.attacks_from(it).contains(played.to())
                    });
                    let stays = reply.is_none_or(|it| it.to() != played.to());
                    hit.is_some() || (pays(ply) && guards && stays)
                }
                Motif::DiscoveredAttack | Motif::DoubleCheck
                    if targets.intersects(board.kings()) =>
                {
                    pays(ply) || pays(ply + 2)
                }
                Motif::Attraction | Motif::Sacrifice | Motif::Promotion => false,
                _ => pays(ply) && played.capture() != Some(Role::Pawn),
            }
        };
        // Lichess's theme leaves out a pin to the queen, and one that another piece exploits.
        let pins = (0..moves.len()).step_by(2).flat_map(|ply| {
            let next = line.position(ply + 1);
            let pinned = next.us().into_iter().filter(|&it| is_pinned(next.board(), it));
            pinned.map(move |it| Sighting { motif: Motif::Pin, ply, targets: it.into() })
        });
        let Sighting { motif, ply, targets } =
            line.sightings().chain(pins).filter(is_sure).min_by_key(|it| it.ply)?;
        let board = line.position(ply).board();
        let targets = targets.into_iter().filter_map(|it| Some((board.role_at(it)?, it)));
        Some(Self { motif, targets: targets.sorted_by(|a, b| b.cmp(a)).collect() })
    }
}
