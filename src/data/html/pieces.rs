//! Colin M. L. Burnett's pieces, from the crate that ships them.

use chess_diagram::{Options, render_svg};

/// In a square of 45. The crate draws only boards, so the piece is cut out of one.
fn drawing(letter: char) -> Option<String> {
    let options = Options { coordinates: false, ..Options::default() };
    let board = render_svg(&format!("{letter}7/8/8/8/8/8/8/8 w - - 0 1"), &options).ok()?;
    Some(board[board.find("<g ")?..].strip_suffix("</svg>")?.into())
}

/// A piece by its letter in a FEN, as a file of SVG. The artwork is Colin M. L. Burnett's.
pub fn piece_svg(letter: char) -> Option<String> {
    let drawing = drawing(letter)?;
    Some(format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 45 45">{drawing}</svg>"#))
}

/// For a page whose boards use them.
pub fn symbols() -> String {
    let symbol = |it| {
        Some(format!(r#"<symbol id="piece-{it}" viewBox="0 0 45 45">{}</symbol>"#, drawing(it)?))
    };
    "KQRBNPkqrbnp".chars().filter_map(symbol).collect()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn each_piece_is_cut_out_without_its_board() {
        let pieces: Vec<_> = "KQRBNPkqrbnp".chars().filter_map(piece_svg).unique().collect();
        assert!(pieces.len() == 12 && pieces.iter().all(|it| !it.contains("<rect")));
        assert_eq!(piece_svg('x'), None);
    }
}
