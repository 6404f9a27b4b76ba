//! The moves that a node tries, in their order. The search's answers depend on that order.

use shakmaty::{Bitboard, Color, Rank};

use crate::model::inputs::v1::board::Board;
use crate::model::inputs::v1::see::Exchange;
use crate::model::inputs::v1::squares::{
    Cover, Square, forward, king_reach, knight_reach, pawn_reach,
};
use crate::model::kernels::words::{Wide, Words};

pub struct Candidate<W> {
    pub from: Wide<W>,
    pub to: Wide<W>,
    /// The value of what stands on `to`.
    pub won: Wide<W>,
    /// It may still leave the king in check.
    pub is_tried: Wide<W>,
}

/// What a node has left to try is `N` sets of squares. The first holds the pieces that have had
/// their turn on the square at hand, and the others hold the squares to go to.
pub trait Candidates<const N: usize> {
    fn all<W: Words>(board: Board<W>, side: Color) -> [Wide<W>; N];

    /// Delta pruning: drops the captures that cannot win more than `floor`.
    fn prune<W: Words>(left: &mut [Wide<W>; N], board: Board<W>, floor: Wide<W>);

    fn next<W: Words>(left: &mut [Wide<W>; N], board: Board<W>, side: Color) -> Candidate<W>;
}

/// Out of check: captures of the checker, then the king's moves, then blocks.
#[derive(Default)]
pub struct Evasions;

/// Promotions, then for each victim from the dearest down, the cheapest capture that loses nothing.
#[derive(Default)]
pub struct Captures;

/// As [`Captures`], but with every such capture, and those that might mate whatever they win. Then
/// direct checks by queens, knights, rooks and bishops, from empty squares where they cannot be won.
#[derive(Default)]
pub struct Attacks;

/// Marks a piece's turn on a square as over, and the square as done unless `goes_on`.
#[inline(always)]
fn advance<W: Words>(spent: &mut Wide<W>, from: Wide<W>, to: Wide<W>, goes_on: Wide<W>) -> Wide<W> {
    *spent = (*spent | from) & goes_on;
    to & !goes_on
}

impl Candidates<4> for Evasions {
    #[inline(always)]
    fn all<W: Words>(board: Board<W>, side: Color) -> [Wide<W>; 4] {
        let (king, checkers) = (board.kings() & board.own, board.checkers(side));
        let checker = checkers & !checkers.several();
        let attacked = reach(board.swapped(), board.occupied() ^ king)
            | pawn_reach(board.pawns & board.enemy, !side)
            | king_reach(board.kings() & board.enemy);
        let (pawns, reach) = (board.pawns & board.own, reach(board, board.occupied()));
        let one_step = forward(pawns, side) & !board.occupied();
        let blocks = reach | one_step | forward(one_step & third_rank(side), side);
        [
            Wide::new(0),
            checker & (reach | pawn_reach(pawns, side)),
            king_reach(king) & !board.own & !attacked,
            Square::of(king).between(checker) & blocks,
        ]
    }

    #[inline(always)]
    fn prune<W: Words>(_: &mut [Wide<W>; 4], _: Board<W>, _: Wide<W>) {}

    #[inline(always)]
    fn next<W: Words>(left: &mut [Wide<W>; 4], board: Board<W>, side: Color) -> Candidate<W> {
        let [spent, checker, flights, blocks] = left;
        let (captures, flees) = (checker.any(), !checker.any() & flights.any());
        let to = captures.pick(*checker, flees.pick(*flights, *blocks)).lowest();
        let attackers = board.attackers(side, Square::of(to), board.occupied());
        let one_back = forward(to, !side);
        let pushers = one_back | forward(one_back & !board.occupied() & third_rank(side), !side);
        let helpers =
            captures.pick(attackers, (attackers & !board.pawns) | (pushers & board.pawns));
        let movers = flees.pick(board.kings(), helpers & !board.kings()) & board.own & !*spent;
        let from = board.cheapest(movers).1;
        let done = advance(spent, from, to, !movers.is(from));
        (*checker, *flights, *blocks) =
            (*checker & !done, *flights ^ (done & flees), *blocks & !done);
        Candidate { from, to, won: board.dearest(to).0.value(), is_tried: from.any() }
    }
}

#[inline(always)]
fn third_rank(side: Color) -> Bitboard {
    side.relative_rank(Rank::Third).into()
}

/// What the own knights, bishops, rooks and queens attack.
#[inline(always)]
fn reach<W: Words>(board: Board<W>, occupied: Wide<W>) -> Wide<W> {
    knight_reach(board.knights & board.own)
        | Cover::of_bishops(board.diagonal & board.own, occupied).once
        | Cover::of_rooks(board.straight & board.own, occupied).once
}

/// The pieces to take, and the empty squares to promote on.
#[inline(always)]
fn targets<W: Words>(board: Board<W>, side: Color, reach: Wide<W>) -> Wide<W> {
    let (pawns, guarded) = (board.pawns & board.own, pawn_reach(board.pawns & board.enemy, !side));
    // Only a pawn can afford to take a pawn that a pawn defends.
    let by_others = (reach | king_reach(board.kings() & board.own)) & !(guarded & board.pawns);
    ((pawn_reach(pawns, side) | by_others) & board.enemy & !board.kings())
        | (forward(pawns, side) & Bitboard::BACKRANKS & !board.occupied())
}

#[inline(always)]
fn worth_at_most<W: Words>(board: Board<W>, floor: Wide<W>) -> Wide<W> {
    (board.pawns & floor.above(0))
        | ((board.knights | board.bishops()) & floor.above(2))
        | (board.rooks() & floor.above(4))
        | (board.queens() & floor.above(8))
}

/// The cheapest of `movers` to go to `to`, tried if it loses no material there, and whether others can.
#[inline(always)]
fn cheapest_move<W: Words>(
    board: Board<W>,
    side: Color,
    to: Wide<W>,
    won: Wide<W>,
    promotes: Wide<W>,
    movers: Wide<W>,
) -> (Candidate<W>, Wide<W>) {
    let (square, occupied) = (Square::of(to), board.occupied());
    let attackers = board.attackers(side, square, occupied);
    let movers = promotes.pick(forward(to, !side), attackers & board.own & movers);
    let (victim, from) = board.cheapest(movers);
    let is_at_risk = victim.value().above(won) & !promotes & from.any();
    let mut is_tried = from.any();
    if is_at_risk.lanes() != 0 {
        let mut exchange = Exchange { square, victim, attackers, occupied };
        exchange.take(board, victim, from);
        is_tried = is_tried & exchange.loss(board, won, won - is_at_risk).is(won);
    }
    (Candidate { from, to, won, is_tried }, !movers.is(from))
}

impl Candidates<2> for Captures {
    #[inline(always)]
    fn all<W: Words>(board: Board<W>, side: Color) -> [Wide<W>; 2] {
        [Wide::new(0), targets(board, side, reach(board, board.occupied()))]
    }

    #[inline(always)]
    fn prune<W: Words>([_, targets]: &mut [Wide<W>; 2], board: Board<W>, floor: Wide<W>) {
        *targets = *targets & !worth_at_most(board, floor);
    }

    #[inline(always)]
    fn next<W: Words>(left: &mut [Wide<W>; 2], board: Board<W>, side: Color) -> Candidate<W> {
        let [spent, targets] = left;
        let (promotions, (victim, capture)) = (*targets & !board.enemy, board.dearest(*targets));
        let promotes = promotions.any();
        let (to, won) = (promotes.pick(promotions.lowest(), capture), victim.value() & !promotes);
        let (candidate, has_others) = cheapest_move(board, side, to, won, promotes, !*spent);
        *targets = *targets ^ advance(spent, candidate.from, to, has_others & !candidate.is_tried);
        candidate
    }
}

impl Candidates<6> for Attacks {
    #[inline(always)]
    fn all<W: Words>(board: Board<W>, side: Color) -> [Wide<W>; 6] {
        let (own, occupied, king) = (board.own, board.occupied(), board.kings() & board.enemy);
        let by_knights = knight_reach(board.knights & own);
        let by_bishops = Cover::of_bishops(board.bishops() & own, occupied).once;
        let by_rooks = Cover::of_rooks(board.rooks() & own, occupied).once;
        let by_queens = Cover::of_bishops(board.queens() & own, occupied).once
            | Cover::of_rooks(board.queens() & own, occupied).once;
        let open = !occupied & !pawn_reach(board.pawns & board.enemy, !side);
        let diagonals = Square::of(king).bishop_reach(occupied) & open;
        let lines = Square::of(king).rook_reach(occupied) & open;
        [
            Wide::new(0),
            targets(board, side, by_knights | by_bishops | by_rooks | by_queens),
            by_queens & (diagonals | lines),
            by_knights & knight_reach(king) & open,
            by_rooks & lines,
            by_bishops & diagonals,
        ]
    }

    #[inline(always)]
    fn prune<W: Words>([spent, targets, ..]: &mut [Wide<W>; 6], board: Board<W>, floor: Wide<W>) {
        let might_mate = king_reach(board.kings() & board.enemy) | Bitboard::BACKRANKS;
        // A victim's takers are all tried once the first has been.
        *targets = *targets & !(worth_at_most(board, floor) & !might_mate & !spent.any());
    }

    #[inline(always)]
    fn next<W: Words>(left: &mut [Wide<W>; 6], board: Board<W>, side: Color) -> Candidate<W> {
        let [spent, targets, queens, knights, rooks, bishops] = left;
        let (mut checks, mut movers) = (*bishops, board.bishops());
        for (squares, pieces) in
            [(*rooks, board.rooks()), (*knights, board.knights), (*queens, board.queens())]
        {
            (checks, movers) =
                (squares.any().pick(squares, checks), squares.any().pick(pieces, movers));
        }
        let (promotions, (victim, capture)) = (*targets & !board.enemy, board.dearest(*targets));
        let (promotes, is_check) = (promotions.any(), !targets.any());
        let to = promotes.pick(promotions, is_check.pick(checks, capture)).lowest();
        let (won, movers) = (victim.value() & !promotes, (movers | !is_check) & !*spent);
        let (candidate, has_others) = cheapest_move(board, side, to, won, promotes, movers);
        let mut done = advance(spent, candidate.from, to, has_others);
        // A square may be in several sets, and it leaves the first.
        for squares in [targets, queens, knights, rooks, bishops] {
            (*squares, done) = (*squares & !done, done & !*squares);
        }
        candidate
    }
}
