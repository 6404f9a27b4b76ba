//! PGN for a Lichess study.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use shakmaty::Color;

use crate::base::Mark;
use crate::data::pgn::tag_line;

pub const MARK: Mark = Mark::EveryGame("[Annotator \"plywood\"]");
/// The most that a study takes.
pub const CHAPTERS: usize = 64;

/// What is not known is empty.
pub struct Chapter<'a> {
    pub title: String,
    /// From which the board is seen.
    pub side: Color,
    pub fen: Option<String>,
    pub link: Option<&'a str>,
    pub date: &'a str,
    /// White, then Black.
    pub players: [&'a str; 2],
}

impl Default for Chapter<'_> {
    fn default() -> Self {
        Self {
            title: String::new(),
            side: Color::White,
            fen: None,
            link: None,
            date: "????.??.??",
            players: [""; 2],
        }
    }
}

impl Chapter<'_> {
    /// With these lines of moves and comments.
    pub fn with(&self, lines: &[String]) -> String {
        let ([white, black], side) =
            (self.players.map(|it| if it.is_empty() { "?" } else { it }), self.side.to_string());
        let known = [
            ("Event", &*self.title),
            ("Site", self.link.unwrap_or("?")),
            ("Date", self.date),
            ("Round", "?"),
            ("White", white),
            ("Black", black),
            ("Result", "*"),
        ];
        let setup = self.fen.iter().flat_map(|fen| [("SetUp", "1"), ("FEN", fen)]);
        let own = [("ChapterName", &*self.title), ("Orientation", &side), ("Annotator", "plywood")];
        let tags = known
            .into_iter()
            .chain(setup)
            .chain(own)
            .map(|(name, value)| tag_line(name, value))
            .join("");
        format!("{tags}\n{}\n\n", lines.iter().map(String::as_str).chain(["*"]).join("\n"))
    }
}

/// Enough for so many chapters.
pub fn paths(first: &Path, chapters: usize) -> Vec<PathBuf> {
    let numbered = |number| {
        let mut name = first.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        first.with_file_name(name).with_added_extension(first.extension().unwrap_or_default())
    };
    [first.into()].into_iter().chain((2..=chapters.div_ceil(CHAPTERS)).map(numbered)).collect()
}

/// At least one.
pub fn studies(chapters: &[String]) -> Vec<String> {
    chapters.chunks(CHAPTERS).map(<[_]>::concat).pad_using(1, |_| String::new()).collect()
}
