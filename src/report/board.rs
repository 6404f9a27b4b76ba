//! A position as SVG.

use shakmaty::{CastlingMode, Chess, Color, Move, Position, Square};

use crate::chess::notation::fen;

/// From the mover's side, with an arrow of some colour for each move.
pub fn board(position: &Chess, arrows: &[(Move, &str)]) -> String {
    let corner = |square: Square| {
        let seen = if position.turn() == Color::White {
            square.flip_vertical()
        } else {
            square.flip_horizontal()
        };
        (10 * seen.file() as i32, 10 * seen.rank() as i32)
    };
    let mut svg = format!(
        "<svg class=board viewBox='0 0 80 80' role=img aria-label='{}'><rect width=80 height=80 fill='#f0d9b5'/>",
        fen(position)
    );
    for (x, y) in Square::ALL.into_iter().filter(|square| square.is_dark()).map(corner) {
        svg += &format!("<rect x={x} y={y} width=10 height=10 fill='#b58863'/>");
    }
    for (square, piece) in position.board().clone() {
        let ((x, y), side) = (corner(square), piece.color);
        // The selector keeps a pawn from being drawn as an emoji.
        let glyph = ['♟', '♞', '♝', '♜', '♛', '♚'][piece.role as usize - 1];
        svg += &format!("<text class={side} x={} y={}>{glyph}\u{FE0E}</text>", x + 5, y + 8);
    }
    for (played, colour) in arrows {
        let written = played.to_uci(CastlingMode::Standard);
        let Some(((x, y), (to_x, to_y))) = written.from().map(corner).zip(written.to().map(corner))
        else {
            continue;
        };
        let (across, down) = (f64::from(to_x - x), f64::from(to_y - y));
        let (length, degrees) = (across.hypot(down) - 1.0, down.atan2(across).to_degrees());
        svg += &format!(
            "<path d='M2 -.7H{neck:.1}V-2.2L{length:.1} 0L{neck:.1} 2.2V.7H2z' fill='{colour}' opacity='.8' transform='translate({} {}) rotate({degrees:.1})'/>",
            x + 5,
            y + 5,
            neck = length - 4.0,
        );
    }
    svg + "</svg>"
}
