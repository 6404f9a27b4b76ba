//! Moves and special tokens as ids. The ids are part of every stored format and never change.

use std::sync::LazyLock;

use anyhow::{Context, Error, Result, ensure};
use shakmaty::uci::UciMove;
use shakmaty::{Bitboard, CastlingMode, Chess, Move, Position, Rank, Role, Square, attacks};
use tokenizers::Tokenizer;
use tokenizers::models::wordlevel::WordLevel;
use tokenizers::pre_tokenizers::whitespace::WhitespaceSplit;

use super::{GameResult, Tier};
use crate::base::files;

pub type Token = u16;

const SPECIAL: [&str; 7] = ["<pad>", "A", "B", "?", "1-0", "1/2-1/2", "0-1"];
pub const FIRST_MOVE: usize = SPECIAL.len();
pub const MOVES: usize = 1968;
pub const SIZE: usize = FIRST_MOVE + MOVES;

const PROMOTIONS: [Role; 4] = [Role::Knight, Role::Bishop, Role::Rook, Role::Queen];

struct Table {
    moves: Vec<UciMove>,
    /// By from and to square. The promotions follow their plain move, in the order of `PROMOTIONS`.
    plain: [[Token; 64]; 64],
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table { moves: Vec::with_capacity(MOVES), plain: [[0; 64]; 64] };
    for from in Square::ALL {
        for to in attacks::queen_attacks(from, Bitboard::EMPTY) | attacks::knight_attacks(from) {
            table.plain[from as usize][to as usize] = (FIRST_MOVE + table.moves.len()) as Token;
            table.moves.push(UciMove::Normal { from, to, promotion: None });
            let ranks = (from.rank(), to.rank());
            if matches!(ranks, (Rank::Seventh, Rank::Eighth) | (Rank::Second, Rank::First))
                && from.distance(to) == 1
            {
                let promoting = |role| UciMove::Normal { from, to, promotion: Some(role) };
                table.moves.extend(PROMOTIONS.map(promoting));
            }
        }
    }
    table
});

pub fn prefix_token(tier: Option<Tier>) -> Token {
    tier.map_or(3, |tier| 1 + tier as Token)
}

pub fn result_token(result: GameResult) -> Token {
    4 + result as Token
}

pub fn squares_token(from: Square, to: Square, promotion: Option<Role>) -> Token {
    TABLE.plain[from as usize][to as usize] + promotion.map_or(0, |role| role as Token - 1)
}

pub fn move_token(played: Move) -> Token {
    match played.to_uci(CastlingMode::Standard) {
        UciMove::Normal { from, to, promotion } => squares_token(from, to, promotion),
        _ => unreachable!("standard chess has no drops or null moves"),
    }
}

/// The move that a token stands for, if it is legal in the position.
pub fn token_move(token: Token, position: &Chess) -> Option<Move> {
    TABLE.moves.get(usize::from(token).checked_sub(FIRST_MOVE)?)?.to_move(position).ok()
}

/// The legal moves in token order, which does not depend on the move generator.
pub fn legal_moves(position: &Chess) -> Vec<Move> {
    let legal = position.legal_moves();
    let tokens: Vec<Token> = legal.iter().map(|&legal| move_token(legal)).collect();
    // For so few, counting the smaller tokens in vectors is quicker than a sort.
    let mut sorted = legal.to_vec();
    for (&token, &legal) in tokens.iter().zip(&legal) {
        sorted[usize::from(tokens.iter().map(|&other| u16::from(other < token)).sum::<u16>())] =
            legal;
    }
    sorted
}

fn words() -> impl Iterator<Item = String> {
    SPECIAL.map(String::from).into_iter().chain(TABLE.moves.iter().map(UciMove::to_string))
}

/// The vocabulary, for Hugging Face's `tokenizers`.
pub fn tokenizer() -> Result<Tokenizer> {
    let model = WordLevel::builder().vocab(words().zip(0..).collect()).build();
    let mut tokenizer = Tokenizer::new(model.map_err(Error::from_boxed)?);
    tokenizer.with_pre_tokenizer(Some(WhitespaceSplit));
    Ok(tokenizer)
}

/// From a `tokenizer.json`, which must give every word the id that the weights were trained with.
pub fn parse_tokenizer(json: &[u8]) -> Result<Tokenizer> {
    let tokenizer = Tokenizer::from_bytes(files::without_bom(json)).map_err(Error::from_boxed)?;
    for (word, id) in words().zip(0..) {
        let found = tokenizer.token_to_id(&word).with_context(|| format!("{word:?} is missing"))?;
        ensure!(found == id, "{word:?} has the id {found}, and the model needs {id}");
    }
    let size = tokenizer.get_vocab_size(true);
    ensure!(size == SIZE, "it has {size} tokens, and the model has {SIZE}");
    Ok(tokenizer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_move_has_its_own_id() {
        assert_eq!((TABLE.moves.len(), SIZE), (MOVES, 1975));
        for (index, &written) in TABLE.moves.iter().enumerate() {
            let UciMove::Normal { from, to, promotion } = written else { panic!() };
            assert_eq!(usize::from(squares_token(from, to, promotion)), FIRST_MOVE + index);
        }
    }

    #[test]
    fn the_tokenizer_file_gives_the_same_ids() {
        let json = include_str!("../../models/default/tokenizer.json");
        assert_eq!(tokenizer().unwrap().to_string(false).unwrap(), json);
        for (from, to, cause) in [
            ("\"a1b1\":7", "\"a1b1\":8", "has the id 8"),
            ("\"a1b1\"", "\"a1a1\"", "is missing"),
            ("\"A\":1", "\"A\":1,\"C\":1975", "1976 tokens"),
        ] {
            let error = parse_tokenizer(json.replace(from, to).as_bytes()).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
        }
        let tokenizer = parse_tokenizer(json.as_bytes()).unwrap();
        let encoded = tokenizer.encode("A ? a1b1 e1g1 b2a1n 0-1", false).unwrap();
        let expected = [
            prefix_token(Some(Tier::A)),
            prefix_token(None),
            7,
            squares_token(Square::E1, Square::G1, None),
            squares_token(Square::B2, Square::A1, Some(Role::Knight)),
            result_token(GameResult::BlackWins),
        ];
        assert_eq!(encoded.get_ids(), expected.map(u32::from));
        assert_eq!(tokenizer.get_vocab_size(true), SIZE);
    }
}
