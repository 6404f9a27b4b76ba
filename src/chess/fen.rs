//! Positions as FEN or EPD, as editors and composers leave them.

use std::num::NonZeroU32;

use anyhow::{Result, anyhow, ensure};
use shakmaty::fen::Fen;
use shakmaty::{
    Bitboard, Board, CastlingMode, Chess, Color, EnPassantMode, File, FromSetup, Position,
    PositionError, Square, attacks,
};

use super::notation::WrittenMove;

/// The move generator has room for 270 moves, and a search must have some to spare.
const MOST_MOVES: usize = 250;

pub struct Setup {
    pub position: Chess,
    /// What the board does not allow, and was left out.
    pub dropped: Vec<String>,
    /// The text has no move number, so the position has an estimate.
    pub is_number_estimated: bool,
}

impl Setup {
    pub fn warnings(&self) -> Vec<String> {
        let number = self.position.fullmoves();
        let estimate = (self.is_number_estimated && number.get() > 1).then(|| {
            format!("the FEN has no move number; by its pieces, it is taken for move {number}")
        });
        self.dropped.iter().cloned().chain(estimate).collect()
    }
}

/// A least-squares fit to 158,000 positions of training games, which errs by 3 moves on average.
fn estimated_move_number(board: &Board, turn: Color) -> NonZeroU32 {
    let lost_pawns = 16usize.saturating_sub(board.pawns().count());
    let lost_pieces = 16usize.saturating_sub((board.occupied() & !board.pawns()).count());
    let steps = |side: Color| -> usize {
        let pawns = board.by_piece(side.pawn()).into_iter();
        pawns.map(|pawn| (side.relative_rank(pawn.rank()) as usize).saturating_sub(1)).sum()
    };
    let start = Board::default();
    let away =
        Bitboard::BACKRANKS.into_iter().filter(|&at| board.piece_at(at) != start.piece_at(at));
    let hundredths = 78 * lost_pawns
        + 35 * lost_pieces
        + 30 * (steps(Color::White) + steps(Color::Black))
        + 58 * away.count()
        + 39 * (lost_pawns + lost_pieces).pow(2) / 10
        + turn.fold_wb(75, 25);
    NonZeroU32::MIN.saturating_add(hundredths as u32 / 100)
}

/// The rights that the board allows, and the letters of the others.
fn castling_rights(board: &Board, field: &str) -> Result<(Bitboard, String)> {
    let (mut rights, mut dropped) = (Bitboard::EMPTY, String::new());
    for letter in field.chars().filter(|&letter| letter != '-') {
        let side = Color::from_white(letter.is_ascii_uppercase());
        let file = match letter.to_ascii_lowercase() {
            'k' => File::H,
            'q' => File::A,
            file => File::from_char(file).ok_or_else(|| anyhow!("invalid castling part in fen"))?,
        };
        let stands =
            |file, piece| board.piece_at(Square::from_coords(file, side.backrank())) == Some(piece);
        if matches!(file, File::A | File::H)
            && stands(file, side.rook())
            && stands(File::E, side.king())
        {
            rights.add(Square::from_coords(file, side.backrank()));
        } else {
            dropped.push(letter);
        }
    }
    Ok((rights, dropped))
}

/// Whether rights that standard chess would drop are meant for Chess960: they are sound there, and
/// either name a rook's file or stand with a shuffled first rank.
fn is_chess960(words: &[&str]) -> bool {
    let fen = words[..3].join(" ").parse::<Fen>().ok();
    fen.and_then(|fen| fen.into_position::<Chess>(CastlingMode::Chess960).ok()).is_some_and(
        |position| {
            let board = position.board();
            let is_mirrored = board.clone().into_mirrored() == *board
                && Bitboard::BACKRANKS.is_subset(board.occupied());
            is_mirrored
                || words[2]
                    .contains(|letter: char| ('b'..='g').contains(&letter.to_ascii_lowercase()))
        },
    )
}

fn mobility(board: &Board, side: Color) -> usize {
    let own = board.by_color(side);
    let of = |from: Square| {
        board
            .piece_at(from)
            .map_or(0, |piece| (attacks::attacks(from, piece, board.occupied()) & !own).count())
    };
    let promoting = board.by_piece(side.pawn()) & side.relative_rank(shakmaty::Rank::Seventh);
    own.into_iter().map(of).sum::<usize>() + 10 * promoting.count()
}

/// The number after an EPD opcode.
fn operand(text: &str, opcode: &str) -> Option<u32> {
    let unquoted = text.split('"').step_by(2);
    let mut words = unquoted
        .flat_map(|it| it.split(|symbol: char| symbol == ';' || symbol.is_whitespace()))
        .filter(|it| !it.is_empty());
    words.find(|&word| word == opcode).and_then(|_| words.next()?.parse().ok())
}

/// A FEN, and the moves after it. EPD's operations are not moves, though `c1` is the name of one.
pub fn split_off_moves(text: &str) -> (&str, &str) {
    let is_word = |word: &&str| word.starts_with(char::is_alphabetic) || word.contains('.');
    let first =
        text.split_whitespace().skip(4).find(is_word).filter(|_| !text.contains([';', '"']));
    match first.filter(|&it| it == "moves" || it.contains('.') || WrittenMove::parse(it).is_some())
    {
        Some(word) => {
            let (fen, moves) = text.split_at(word.as_ptr().addr() - text.as_ptr().addr());
            (fen, moves.strip_prefix("moves").unwrap_or(moves))
        }
        None => (text, ""),
    }
}

/// Of EPD's operations, only the two move counters are read.
pub fn read_fen(text: &str) -> Result<Setup> {
    let shown = &text[..text.floor_char_boundary(120)];
    // Word processors lengthen a dash.
    let dashed = text.replace(['–', '—'], "-");
    let mut words: Vec<_> = dashed
        .split(';')
        .next()
        .unwrap_or(text)
        .split([' ', '\t', '\n', '\r', '_'])
        .filter(|it| !it.is_empty())
        .collect();
    let operations = words.iter().skip(4).position(|word| word.starts_with(char::is_alphabetic));
    words.truncate(operations.map_or(words.len(), |first| 4 + first));
    let not_fen = |cause: &dyn std::fmt::Display| anyhow!("{shown:?} is not a FEN: {cause}");
    let mut plain = words.clone();
    plain.iter_mut().skip(2).take(1).for_each(|field| *field = "-");
    let mut setup = plain.join(" ").parse::<Fen>().map_err(|cause| not_fen(&cause))?.into_setup();
    let (rights, lost) = castling_rights(&setup.board, words.get(2).unwrap_or(&"-"))
        .map_err(|cause| not_fen(&cause))?;
    let refusal = |cause: &dyn std::fmt::Display| {
        anyhow!("{shown:?} is not a position of standard chess: {cause}")
    };
    ensure!(
        lost.is_empty() || !is_chess960(&words),
        refusal(&"its castling rights are those of Chess960")
    );
    let is_crowded = Color::ALL.iter().any(|&side| mobility(&setup.board, side) > MOST_MOVES);
    ensure!(!is_crowded, refusal(&format_args!("a side has over {MOST_MOVES} moves")));
    setup.castling_rights = rights;
    setup.halfmoves = operand(text, "hmvc").unwrap_or(setup.halfmoves);
    let number =
        operand(text, "fmvn").map(|number| NonZeroU32::new(number).unwrap_or(NonZeroU32::MIN));
    let number = number.or((words.len() > 5).then_some(setup.fullmoves));
    let reversible = NonZeroU32::MIN.saturating_add(setup.halfmoves / 2);
    setup.fullmoves =
        number.unwrap_or_else(|| estimated_move_number(&setup.board, setup.turn).max(reversible));
    let passed = setup.ep_square;
    let position = Chess::from_setup(setup, CastlingMode::Standard)
        .or_else(PositionError::ignore_invalid_ep_square)
        .or_else(PositionError::ignore_too_much_material)
        .or_else(PositionError::ignore_impossible_check)
        .map_err(|cause| refusal(&cause))?;
    let rights = (!lost.is_empty()).then(|| {
        format!("the board does not allow the castling rights {lost}, so they are dropped")
    });
    let stale = passed.filter(|_| position.maybe_ep_square().is_none());
    let stale =
        stale.map(|square| format!("no pawn has just passed {square}, so that square is dropped"));
    Ok(Setup {
        position,
        dropped: rights.into_iter().chain(stale).collect(),
        is_number_estimated: number.is_none(),
    })
}

pub fn parse_fen(text: &str) -> Result<Chess> {
    read_fen(text).map(|setup| setup.position)
}

pub fn fen(position: &Chess) -> String {
    Fen::from_position(position, EnPassantMode::Legal).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR";

    #[test]
    fn what_editors_leave_is_dropped_with_a_warning_or_translated() {
        let odds = START.replace("RNBQKBNR", "RNBQKBN1");
        for (text, expected, warnings) in [
            (format!("{odds} w KQkq - 0 1"), format!("{odds} w Qkq - 0 1"), 1),
            (format!("{START} w HAha - 0 1;"), format!("{START} w KQkq - 0 1"), 0),
            (format!("{START} w KQkq e6 0 1"), format!("{START} w KQkq - 0 1"), 1),
            (format!("{START} w KQkq –"), format!("{START} w KQkq - 0 1"), 0),
            ("4k3/8/8/8/8/8/8/4KR2 w K - 2 9".into(), "4k3/8/8/8/8/8/8/4KR2 w - - 2 9".into(), 1),
            (
                "4k3/8/8/8/8/8/8/4KR2 w - - c0 \"a; fmvn 3;\"; fmvn 70; hmvc 12;".into(),
                "4k3/8/8/8/8/8/8/4KR2 w - - 12 70".into(),
                0,
            ),
            (
                "8/5pk1/6p1/8/8/6P1/r4PK1/1R6 b - -".into(),
                "8/5pk1/6p1/8/8/6P1/r4PK1/1R6 b - - 0 47".into(),
                1,
            ),
        ] {
            let setup = read_fen(&text).unwrap();
            assert_eq!(
                (fen(&setup.position), setup.warnings().len()),
                (expected, warnings),
                "{text}"
            );
        }
    }

    #[test]
    fn composed_positions_are_taken_if_their_moves_can_be_generated() {
        for composed in
            ["7k/8/8/8/8/NNNNNNNN/PPPPPPPP/K7 b - - 0 1", "4k3/2N3N1/8/8/8/8/4R3/K7 b - - 0 1"]
        {
            assert!(!parse_fen(composed).unwrap().legal_moves().is_empty());
        }
        for (text, cause) in [
            ("4k3/8/8/8/8/8/4R3/K7 w - - 0 1", "opposite check"),
            ("kBQQQQQQ/BR5Q/Q6Q/Q6Q/Q6Q/Q6Q/Q6Q/KQQQQQQQ w - - 0 1", "over 250 moves"),
            ("bbrknnqr/pppppppp/8/8/8/8/PPPPPPPP/BBRKNNQR w KQkq - 0 1", "Chess960"),
            ("2rk4/8/8/8/8/8/8/2RK4 w Cc - 0 1", "Chess960"),
            ("4k3/8/8/8/8/8/8/K7 w X - 0 1", "not a FEN"),
        ] {
            let error = parse_fen(text).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
