//! A position as SVG.

use askama::Template;
use askama::filters::HtmlSafe;
use shakmaty::{CastlingMode, Chess, Color, Move, Piece, Position, Square};

use crate::chess::notation::fen;

/// From the top left, where a square is 10 wide.
type Corner = (i32, i32);

struct Arrow {
    from: Corner,
    length: f64,
    degrees: f64,
    colour: &'static str,
}

#[derive(Template)]
#[template(path = "board.html")]
pub struct Board {
    fen: String,
    dark_squares: Vec<Corner>,
    pieces: Vec<(Corner, char)>,
    arrows: Vec<Arrow>,
    /// From the left, and from the top.
    files: Vec<char>,
    ranks: Vec<char>,
}

impl HtmlSafe for Board {}

/// From the mover's side, with an arrow of some colour for each move.
pub fn board(position: &Chess, arrows: &[(Move, &'static str)]) -> Board {
    let corner = |square: Square| {
        let seen = if position.turn() == Color::White {
            square.flip_vertical()
        } else {
            square.flip_horizontal()
        };
        (10 * seen.file() as i32, 10 * seen.rank() as i32)
    };
    let piece = |(square, piece): (Square, Piece)| (corner(square), piece.char());
    let arrow = |&(played, colour): &(Move, _)| {
        let written = played.to_uci(CastlingMode::Standard);
        let (from, to) = (corner(written.from()?), corner(written.to()?));
        let (across, down) = (f64::from(to.0 - from.0), f64::from(to.1 - from.1));
        let (length, degrees) = (across.hypot(down) - 1.0, down.atan2(across).to_degrees());
        Some(Arrow { from, length, degrees, colour })
    };
    let seen = |white: &str| {
        position.turn().fold_wb(white.chars().collect(), white.chars().rev().collect())
    };
    Board {
        files: seen("abcdefgh"),
        ranks: seen("87654321"),
        fen: fen(position),
        dark_squares: Square::ALL
            .into_iter()
            .filter(|square| square.is_dark())
            .map(corner)
            .collect(),
        pieces: position.board().clone().into_iter().map(piece).collect(),
        arrows: arrows.iter().filter_map(arrow).collect(),
    }
}
