//! Moves and positions as people write them: SAN, long algebraic, FEN, and their loose forms.

use shakmaty::san::{San, SanPlus, Suffix};
use shakmaty::uci::UciMove;
use shakmaty::{CastlingMode, CastlingSide, Chess, File, Move, Position, Rank, Role, Square};

pub use super::fen::{fen, parse_fen};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MoveError {
    Illegal,
    Ambiguous,
    Null,
}

/// What a written move says, before a position gives it meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WrittenMove {
    Null,
    Castle(CastlingSide),
    Normal {
        role: Option<Role>,
        file: Option<File>,
        rank: Option<Rank>,
        capture: bool,
        to: Square,
        promotion: Option<Role>,
    },
}

fn take_last<T>(text: &mut &[u8], read: impl Fn(char) -> Option<T>) -> Option<T> {
    let (&last, rest) = text.split_last()?;
    let value = read(char::from(last))?;
    *text = rest;
    Some(value)
}

fn with_ascii_symbols(word: &str) -> String {
    let ascii = |symbol: char| match symbol {
        '♔'..='♟' => char::from(b"KQRBNP"[(symbol as usize - '♔' as usize) % 6]),
        '–' | '—' | '‑' => '-',
        '×' | 'х' => 'x',
        // Cyrillic letters that look like files.
        'а' => 'a',
        'с' => 'c',
        'е' => 'e',
        '†' | '‡' | '±' | '∓' | '⩲' | '⩱' | '∞' | '□' => '+',
        other => other,
    };
    word.chars().map(ascii).collect()
}

impl WrittenMove {
    pub fn parse(word: &str) -> Option<Self> {
        match word.is_ascii() {
            true => Self::parse_ascii(word.as_bytes()),
            false => Self::parse_ascii(with_ascii_symbols(word).as_bytes()),
        }
    }

    fn parse_ascii(mut text: &[u8]) -> Option<Self> {
        if matches!(text, b"--" | b"Z0" | b"0000" | b"@@@@") {
            return Some(Self::Null);
        }
        while let [rest @ .., b'+' | b'#' | b'!' | b'?' | b'=' | b'-' | b'/']
        | [rest @ .., b'e', b'.', b'p', b'.']
        | [rest @ .., b'e', b'p'] = text
        {
            text = rest;
        }
        match text {
            b"O-O" | b"0-0" | b"o-o" | b"OO" => return Some(Self::Castle(CastlingSide::KingSide)),
            b"O-O-O" | b"0-0-0" | b"o-o-o" | b"OOO" => {
                return Some(Self::Castle(CastlingSide::QueenSide));
            }
            _ => {}
        }
        if let [.., b'(', _, b')'] = text {
            text = &text[..text.len() - 1];
        }
        let promotion = take_last(&mut text, Role::from_char);
        if promotion.is_some() {
            take_last(&mut text, |sign| matches!(sign, '=' | '/' | '(').then_some(()));
        }
        let to_rank = take_last(&mut text, Rank::from_char)?;
        let to = Square::from_coords(take_last(&mut text, File::from_char)?, to_rank);
        let link = take_last(&mut text, |sign| matches!(sign, 'x' | ':' | '-').then_some(sign));
        let rank = take_last(&mut text, Rank::from_char);
        let file = take_last(&mut text, File::from_char);
        let role = take_last(&mut text, Role::from_char);
        // No pawn push names its own file twice, so `bb3` is a bishop's move in lower case.
        let (role, file) = match (role, file, rank, to.file()) {
            (None, Some(File::B), None, File::B) => (Some(Role::Bishop), None),
            _ => (role, file),
        };
        let capture = link.is_some_and(|sign| sign != '-');
        text.is_empty().then_some(Self::Normal { role, file, rank, capture, to, promotion })
    }

    pub fn resolve(self, position: &Chess) -> Result<Move, MoveError> {
        let castle =
            |side| position.castling_moves(side).first().copied().ok_or(MoveError::Illegal);
        let (role, file, rank, capture, to, promotion) = match self {
            Self::Null => return Err(MoveError::Null),
            Self::Castle(side) => return castle(side),
            Self::Normal { role, file, rank, capture, to, promotion } => {
                (role, file, rank, capture, to, promotion)
            }
        };
        let may_be_bishops = (role, file, rank, promotion) == (None, Some(File::B), None, None);
        let from = file.zip(rank).map(|(file, rank)| Square::from_coords(file, rank));
        let role = role.or_else(|| position.board().role_at(from?)).unwrap_or(Role::Pawn);
        if role == Role::King
            && from == Some(Square::from_coords(File::E, position.turn().backrank()))
            && to.rank() == position.turn().backrank()
            && promotion.is_none()
        {
            match to.file() {
                File::G | File::H => return castle(CastlingSide::KingSide),
                File::C | File::A => return castle(CastlingSide::QueenSide),
                _ => {}
            }
        }
        // `d5` is a push even where a pawn could capture on d5.
        let file = file.or((role == Role::Pawn && !capture).then(|| to.file()));
        let candidates = position.san_candidates(role, to);
        let mut matching = candidates.iter().filter(|candidate| {
            candidate.from().is_some_and(|from| {
                file.is_none_or(|file| file == from.file())
                    && rank.is_none_or(|rank| rank == from.rank())
            }) && candidate.promotion() == promotion
                && (!capture || candidate.is_capture())
        });
        match (matching.next(), matching.next()) {
            (Some(&only), None) => Ok(only),
            (Some(_), Some(_)) => Err(MoveError::Ambiguous),
            // `bc4`, where no pawn fits.
            (None, _) if may_be_bishops => {
                let role = Some(Role::Bishop);
                Self::Normal { role, file: None, rank, capture, to, promotion }.resolve(position)
            }
            (None, _) => Err(MoveError::Illegal),
        }
    }
}

/// The move must be legal.
pub fn san(position: &Chess, played: Move) -> String {
    let mut after = position.clone();
    after.play_unchecked(played);
    // `SanPlus::from_move` generates the replies to every move, and only a check needs them.
    let suffix = after.is_check().then(|| Suffix::from_position(&after)).flatten();
    SanPlus { san: San::from_move(position, played), suffix }.to_string()
}

/// Such as `12... Nf6`.
pub fn numbered(position: &Chess, played: Move) -> String {
    format!(
        "{}{} {}",
        position.fullmoves(),
        position.turn().fold_wb(".", "..."),
        san(position, played)
    )
}

/// Such as `12... Nf6 13. e5 Nd5`. The moves must be legal.
pub fn numbered_line(position: &Chess, moves: &[Move]) -> String {
    let (mut position, mut words) = (position.clone(), vec![]);
    for &played in moves {
        let has_number = words.is_empty() || position.turn().is_white();
        words.push(if has_number { numbered(&position, played) } else { san(&position, played) });
        position.play_unchecked(played);
    }
    words.join(" ")
}

pub fn uci(played: Move) -> String {
    played.to_uci(CastlingMode::Standard).to_string()
}

/// Strictly long algebraic, as engines and GUIs must write it. `None` unless the move is legal.
pub fn parse_uci(position: &Chess, word: &str) -> Option<Move> {
    word.to_ascii_lowercase().parse::<UciMove>().ok()?.to_move(position).ok()
}

/// The moves that lead somewhere, or a name for none.
pub fn place(moves: &str) -> &str {
    if moves.is_empty() { "the start" } else { moves }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(fen: &str, word: &str) -> Result<String, MoveError> {
        let played = WrittenMove::parse(word).expect(word).resolve(&parse_fen(fen).unwrap())?;
        Ok(uci(played))
    }

    #[test]
    fn every_legal_move_is_written_as_shakmaty_writes_it() {
        let mut mates = 0;
        for line in (0..20).map(|seed| crate::testing::random_line(seed, 200)) {
            for position in (0..line.moves().len()).map(|ply| line.position_at(ply)) {
                for played in position.legal_moves() {
                    let written = san(position, played);
                    assert_eq!(written, SanPlus::from_move(position.clone(), played).to_string());
                    mates += usize::from(written.ends_with('#'));
                }
            }
        }
        assert!(mates > 0);
    }

    #[test]
    fn loose_spellings_name_the_same_move() {
        let fen = "8/1k2P3/8/3pP3/8/8/8/RN2K2R w KQ d6 0 1";
        let spellings: [(&str, &[&str]); 4] = [
            ("e7e8q", &["e8=Q", "e8Q", "e7e8q", "e7-e8=Q", "e8=Q!?", "e8/Q", "e8=♕", "e8(Q)+"]),
            ("e1g1", &["O-O", "0-0", "o-o", "e1g1", "e1h1", "Ke1-g1", "0–0"]),
            ("e5d6", &["exd6", "ed6", "exd6e.p.", "e5xd6", "e5d6", "Pxd6"]),
            ("b1c3", &["Nc3", "b1c3", "Nb1-c3", "♘c3", "nc3", "Nc3+-", "Nbc3"]),
        ];
        for (uci, words) in spellings {
            for word in words {
                assert_eq!(read(fen, word).as_deref(), Ok(uci), "{word}");
            }
        }
    }

    #[test]
    fn a_bishop_in_lower_case_is_not_taken_for_a_pawn() {
        let fen = "k7/8/8/8/2B5/8/1P6/K7 w - - 0 1";
        assert_eq!(
            ["bb3", "b3", "bd5"].map(|word| read(fen, word).unwrap()),
            ["c4b3", "b2b3", "c4d5"]
        );
    }

    #[test]
    fn a_move_is_never_guessed() {
        let fen = "8/1k2P3/8/3pP3/8/8/4K3/R6R w - d6 0 1";
        for word in ["e8", "d6", "Rxa2", "O-O", "e8=K", "b1c3"] {
            assert_eq!(read(fen, word), Err(MoveError::Illegal), "{word}");
        }
        assert_eq!(read(fen, "Rd1"), Err(MoveError::Ambiguous));
        assert_eq!(read(fen, "--"), Err(MoveError::Null));
        for word in ["", "e9", "Sf3", "N@f3", "hello"] {
            assert_eq!(WrittenMove::parse(word), None, "{word}");
        }
    }
}
