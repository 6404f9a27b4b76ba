//! EPD: a position on each line, with operations such as `bm Qg6;`. A FEN on each line is read too.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use shakmaty::Chess;

use super::Source;
use super::pgn::Lines;
use crate::chess::{Setup, read_fen};

const MOST_POSITIONS: usize = 5_000_000;

#[derive(Clone, Debug)]
pub struct Epd {
    pub position: Chess,
    /// The file and the line.
    pub place: String,
    pub warnings: Vec<String>,
    operations: String,
}

impl Epd {
    /// `None` for a blank line or a comment.
    pub(super) fn content(line: &str) -> Option<&str> {
        // Old editors end a file with Ctrl-Z.
        let line = line.trim_matches(|symbol: char| symbol.is_whitespace() || symbol == '\x1A');
        Some(line).filter(|line| !line.is_empty() && !line.starts_with(['#', '%', ';']))
    }

    /// The position with its counters, and the operations.
    pub(super) fn split(text: &str) -> (String, String) {
        let (head, tail) = text.split_at(text.find(';').unwrap_or(text.len()));
        let words: Vec<_> = head.split_whitespace().collect();
        let counters = words.iter().skip(4).take(2).take_while(|word| word.parse::<u32>().is_ok());
        let (fen, operation) = words.split_at(words.len().min(4) + counters.count());
        let operations = operation.join(" ") + tail;
        let counters = ["hmvc", "fmvn"]
            .map(|code| Self::operand_in(&operations, code).map(|it| format!("; {code} {it}")));
        (fen.join(" ") + &counters.into_iter().flatten().collect::<String>(), operations)
    }

    fn parse(text: &str, place: String) -> Result<Self> {
        let (fen, operations) = Self::split(text);
        let fields = fen.split(';').next().unwrap_or_default().split_whitespace().count();
        ensure!(fields >= 4, "a position has four fields, and this line has {fields}");
        let Setup { position, dropped, .. } = read_fen(&fen)?;
        let warnings = dropped.iter().map(|dropped| format!("{place}: {dropped}")).collect();
        Ok(Self { position, place, warnings, operations })
    }

    /// Without its quotes.
    pub fn operand(&self, opcode: &str) -> Option<&str> {
        Self::operand_in(&self.operations, opcode)
    }

    pub(super) fn operand_in<'a>(operations: &'a str, opcode: &str) -> Option<&'a str> {
        let mut is_quoted = false;
        let mut operations = operations.split(|symbol| {
            is_quoted ^= symbol == '"';
            symbol == ';' && !is_quoted
        });
        operations.find_map(|operation| {
            let (code, operand) = operation.trim().split_once(char::is_whitespace)?;
            (code == opcode).then(|| operand.trim().trim_matches('"'))
        })
    }

    pub fn read(name: &str, stream: impl Read) -> Result<Vec<Self>> {
        let mut lines = Lines::new(stream, Default::default());
        let mut positions = vec![];
        for number in 1.. {
            let place = format!("{name}:{number}");
            let Some(line) = lines.next_line().context(place.clone())? else { break };
            if let Some(line) = Self::content(line) {
                ensure!(
                    positions.len() < MOST_POSITIONS,
                    "{place}: over {MOST_POSITIONS} positions"
                );
                positions.push(Self::parse(line, place.clone()).context(place)?);
            }
        }
        ensure!(!positions.is_empty(), "{name}: there are no positions in it");
        Ok(positions)
    }

    /// Plain or compressed.
    pub fn open(path: &Path) -> Result<Vec<Self>> {
        let mut positions = vec![];
        Source::File(path.into()).for_each_stream(
            (false, &Default::default()),
            &mut |name, stream| {
                positions.extend(Self::read(name, stream)?);
                Ok(())
            },
            &mut |_| Ok(()),
        )?;
        Ok(positions)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::chess::notation::fen;
    use crate::testing::{random_line, seeded};

    #[test]
    fn operations_are_found_and_errors_name_their_line() {
        let text =
            "# mates\r\n\r\nk7/8/1K6/8/8/8/8/7R w - - bm Rh8#; c0 \"a; bm b\";id\t\"one\"\r\n";
        let read = Epd::read("x", text.as_bytes()).unwrap();
        let operands = ["bm", "c0", "id", "am"].map(|opcode| read[0].operand(opcode));
        assert_eq!(operands, [Some("Rh8#"), Some("a; bm b"), Some("one"), None]);
        let error = Epd::read("x", format!("{text}8/8 w - -").as_bytes()).unwrap_err();
        assert!(format!("{error:#}").starts_with("x:4: \"8/8 w - -\" is not a FEN"), "{error:#}");
    }

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn a_fen_is_read_whatever_follows(seed: u64, plies in 0..99usize, rest in "(;\\PC*)?") {
            let written = fen(random_line(seed, plies).position());
            let read = Epd::read("x", format!("{written}{rest}").as_bytes()).unwrap();
            prop_assert_eq!(fen(&read[0].position), written);
            read[0].operand("bm");
        }
    }
}
