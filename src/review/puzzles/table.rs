//! Telling a table of puzzles from games.

use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use crate::base::require;
use crate::data::{Games, PositionColumns, Source, read_records};

/// A row or two may be damaged.
const FIRST_ROWS: usize = 20;
const MOST_PIPED_BYTES: u64 = 1 << 30;

/// A look at the first rows would use them up.
pub fn hold_if_piped(source: &mut Source) -> Result<()> {
    let name = source.name();
    let pipe: Box<dyn Read> = match source {
        Source::StandardInput => Box::new(std::io::stdin()),
        Source::File(path) if !path.is_file() => Box::new(File::open(path).context(name.clone())?),
        _ => return Ok(()),
    };
    let mut bytes = vec![];
    let size = pipe.take(MOST_PIPED_BYTES + 1).read_to_end(&mut bytes).context(name.clone())?;
    require!(size as u64 <= MOST_PIPED_BYTES, InvalidInput, "{name} has over 1 GiB; name the file");
    *source = Source::Memory { name, bytes: Arc::new(bytes) };
    Ok(())
}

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
