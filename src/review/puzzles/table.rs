//! Telling a table of puzzles from games.

use anyhow::{Result, bail};

use crate::data::{Games, PositionColumns, Source, read_records};

/// A row or two may be damaged.
const FIRST_ROWS: usize = 20;

/// Whatever cannot be read as a table is left to the reader of games.
pub fn holds_puzzles(source: &Source, input: &Games) -> bool {
    if matches!(source, Source::Remote(remote) if !remote.url.contains(".csv")) {
        return false;
    }
    let (columns, decoding) = (PositionColumns::of_games(&input.columns), input.decoding);
    let (mut rows, mut is_found) = (0, false);
    let _: Result<()> =
        read_records(source, decoding, &|name| columns.holds_positions(name), &mut |_, record| {
            (rows, is_found) = (rows + 1, columns.places(&record).suggests_puzzle(&record));
            if is_found || rows == FIRST_ROWS {
                bail!("enough has been read");
            }
            Ok(())
        });
    is_found
}
