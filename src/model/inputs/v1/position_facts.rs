//! What the trunk sees of a position.

use shakmaty::{Bitboard, CastlingSide, Position, Role};

use super::quiescence::MATE;
use super::row::{Part, Row, bucket, flag, signed};
use super::scene::{Scene, Step};

pub fn describe(scene: &Scene, row: &mut Row) {
    let (now, position) = (&scene.now, scene.position());
    let board = &now.board;
    let pieces = |squares: Bitboard| {
        squares.into_iter().filter_map(|square| {
            let piece = board.piece_at(square)?;
            Some((piece.color.fold_wb(0, 6) + piece.role as usize - 1) * 64 + square as usize)
        })
    };
    let threatened = now.our_threatened | now.their_threatened;
    let attacked = (now.theirs.all & board.white()) | (now.ours.all & board.black());
    row.add_set(pieces(board.occupied()), 32, 768);
    row.add_set(pieces(threatened), 5, 768);
    row.add_set(pieces(attacked & !threatened), 7, 768);

    for (role, counts) in
        [(Role::Pawn, 9), (Role::Knight, 3), (Role::Bishop, 3), (Role::Rook, 3), (Role::Queen, 3)]
    {
        row.add(
            [board.white(), board.black()]
                .map(|side| ((board.by_role(role) & side).count(), counts)),
        );
    }
    row.add([signed(scene.material_lead + scene.best_score, 12), bucket(scene.officers, [14, 36])]);
    let rights = [position.turn(), !position.turn()]
        .map(|side| CastlingSide::ALL.map(|wing| flag(position.castles().has(side, wing))));
    row.add([rights[0][0], rights[0][1], rights[1][0], rights[1][1]]);

    let arrival = |step: Option<Step>| -> Part {
        (step.map_or(384, |step| step.piece() * 64 + step.to as usize), 385)
    };
    let capture = |step: Option<Step>| -> Part {
        (step.map_or(6, |step| step.capture.map_or(0, |role| role as usize)), 7)
    };
    row.add([arrival(scene.their_last)]);
    row.add([arrival(scene.our_last)]);
    row.add([capture(scene.their_last), capture(scene.our_last)]);
    let occurrences = scene.times_seen(position) - 1;
    row.add([
        (occurrences, 3),
        bucket(position.halfmoves().min(200) as i32, [1, 4, 10, 20, 40, 70, 99]),
    ]);

    row.add([
        bucket(scene.best_score, [1 - MATE, -4, -1, 0, 1, 2, 4, 7, MATE]),
        bucket(scene.best_moves as i32, [2, 3, 6, 15]),
    ]);
    row.add([
        bucket(scene.their_threat, [1, 2, 4, 7, MATE]),
        flag(scene.they_can_fork),
        flag(scene.their_safe_checks.any()),
    ]);
    row.add([flag(scene.in_check), bucket(scene.legal.len() as i32, [1, 2, 4, 8, 16, 24, 32, 40])]);
    // The rank of each side's furthest passed pawn.
    let (ours, theirs) =
        (scene.structure.ours.passed, scene.structure.theirs.passed.flip_vertical());
    row.add(
        [ours, theirs].map(|passed| (passed.last().map_or(0, |square| square.rank() as usize), 7)),
    );
}
