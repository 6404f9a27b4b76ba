//! What the trunk sees of a position.

use shakmaty::{Bitboard, CastlingSide, Position, Role};

use super::quiescence::MATE;
use super::row::{Rows, bucket, capped, exact, flag, signed};
use super::scene::{LastMove, Scene, bitboard};
use super::tactics::Choices;
use crate::model::kernels::words::Words;

#[inline(always)]
pub fn describe<W: Words>(scene: &Scene<W>, choices: &Choices, row: &mut Rows<u64>) {
    let (now, position, board) = (&scene.now, scene.position(), scene.board);
    let mut kinds = [0u8; 64];
    for (kind, role) in (0..).zip(Role::ALL) {
        board.by_role(role).for_each(|square| kinds[square as usize] = kind);
    }
    let pieces = |squares: Bitboard| {
        squares.into_iter().map(|square| {
            let kind = usize::from(kinds[square as usize]);
            (6 * usize::from(board.black().contains(square)) + kind) * 64 + square as usize
        })
    };
    let threatened = bitboard(now.our_threatened | now.their_threatened);
    let attacked = bitboard((now.theirs.all & board.white()) | (now.ours.all & board.black()));
    row.add_set(pieces(board.occupied()), 32, 768);
    row.add_set(pieces(threatened), 5, 768);
    row.add_set(pieces(attacked & !threatened), 7, 768);

    for (role, counts) in
        [(Role::Pawn, 9), (Role::Knight, 3), (Role::Bishop, 3), (Role::Rook, 3), (Role::Queen, 3)]
    {
        row.add(
            [board.white(), board.black()]
                .map(|side| capped((board.by_role(role) & side).count(), counts)),
        );
    }
    row.add([
        signed(scene.material_lead + choices.best_score, 12),
        bucket(scene.officers, [14, 36]),
    ]);
    let rights = [position.turn(), !position.turn()]
        .map(|side| CastlingSide::ALL.map(|wing| flag(position.castles().has(side, wing))));
    row.add([rights[0][0], rights[0][1], rights[1][0], rights[1][1]]);

    let arrival = |last: Option<LastMove>| {
        exact(last.map_or(384, |last| last.step.piece() * 64 + last.step.to as usize), 385)
    };
    let capture = |last: Option<LastMove>| {
        exact(last.map_or(6, |last| last.step.capture.map_or(0, |role| role as usize)), 7)
    };
    row.add([arrival(scene.their_last)]);
    row.add([arrival(scene.our_last)]);
    row.add([capture(scene.their_last), capture(scene.our_last)]);
    row.add([
        capped(scene.times_seen(position) - 1, 3),
        bucket(position.halfmoves().min(200) as i32, [1, 4, 10, 20, 40, 70, 99]),
    ]);

    row.add([
        bucket(choices.best_score, [1 - MATE, -4, -1, 0, 1, 2, 4, 7, MATE]),
        bucket(choices.best_moves, [2, 3, 6, 15]),
    ]);
    row.add([
        bucket(choices.their_threat, [1, 2, 4, 7, MATE]),
        flag(scene.they_can_fork.lanes() != 0),
        flag(bitboard(scene.their_safe_checks).any()),
    ]);
    row.add([flag(choices.in_check), bucket(choices.legal.len(), [1, 2, 4, 8, 16, 24, 32, 40])]);
    // The rank of each side's furthest passed pawn.
    let (ours, theirs) = (scene.structure.ours.passed, scene.structure.theirs.passed);
    row.add(
        [bitboard(ours), bitboard(theirs).flip_vertical()]
            .map(|passed| capped(passed.last().map_or(0, |square| square.rank() as usize), 7)),
    );
}
