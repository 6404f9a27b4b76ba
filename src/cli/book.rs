//! `plywood book`

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::filter::FilterFlags;
use super::options::{GamesFlags, PositionFlags, one_of};
use super::output::{self, Format};
use crate::base::files::{self, claim_output};
use crate::book::{self, BookFile, BuildOptions};
use crate::{Book, BookMove, Keep, Policy};

const POLICIES: &[(&str, Policy, &str)] = &[
    ("frequency", Policy::Frequency, "In proportion to the games"),
    ("score", Policy::Score, "The move with the best score"),
    ("win", Policy::Win, "The move that wins most often"),
    ("draw", Policy::Draw, "The move that draws most often"),
    ("uniform", Policy::Uniform, "Every move alike"),
];

#[derive(clap::Subcommand)]
pub enum Args {
    /// Count the opening moves of games
    ///
    /// Every game is taken unless --keep is given. With --player, only that player's own moves are
    /// offered.
    Build {
        #[command(flatten)]
        games: GamesFlags,
        #[command(flatten)]
        out: Out,
        #[command(flatten)]
        options: BuildOptions,
        #[command(flatten)]
        filter: FilterFlags,
    },
    /// Add books together
    Merge {
        /// Books of plywood's or of Polyglot's format
        #[arg(required = true, value_name = "BOOK")]
        books: Vec<PathBuf>,
        #[command(flatten)]
        out: Out,
        /// Leave out moves of fewer games
        #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
        min_count: u32,
    },
    /// Print a position's moves, with their counts and scores
    Show(Show),
    /// Write a book in Polyglot's format
    Export {
        /// [default: the built-in book]
        book: Option<PathBuf>,
        #[command(flatten)]
        out: Out,
    },
}

#[derive(clap::Args)]
pub struct Out {
    /// The file for the book
    #[arg(long = "out", value_name = "FILE")]
    path: PathBuf,
    /// Replace that file
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Show {
    /// A book of plywood's or of Polyglot's format [default: the built-in book]
    #[arg(long, value_name = "FILE")]
    book: Option<PathBuf>,
    /// A PGN file that overrules the book
    #[arg(long, value_name = "FILE")]
    overlay: Option<PathBuf>,
    #[command(flatten)]
    position: PositionFlags,
    /// How a move is chosen, for the column of chances
    #[arg(long, default_value = "frequency", value_parser = one_of(POLICIES))]
    policy: Policy,
    /// Out of the book, show the moves that lead back in
    #[arg(long)]
    transpositions: bool,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Build { games, out, options, filter } => {
                let _claim = claim_output(&out.path, &games.paths, out.overwrite)?;
                let games = filter.apply(games.open()?, Keep::All);
                let built = book::build(
                    &games.reader(&output::monitor("games kept")?),
                    options,
                    &out.path,
                )?;
                output::warn_of_skips(&built.tally);
                out.format.print(&built, || {
                    let (entries, kept, read) = (built.entries, built.kept, built.tally.read);
                    let text = format!("{entries} moves, from {kept} of {read} games");
                    if kept == read {
                        text
                    } else {
                        format!("{text}\nskipped {}", built.tally.reasons())
                    }
                })
            }
            Self::Merge { books, out, min_count } => {
                let _claim = claim_output(&out.path, &books, out.overwrite)?;
                let (entries, warnings) =
                    book::merge(&files::expand(&books), min_count, &out.path)?;
                warnings
                    .iter()
                    .for_each(|warning| output::note(format_args!("warning: {warning}")));
                out.format.print(&json!({ "entries": entries }), || format!("{entries} moves"))
            }
            Self::Show(show) => show.run(),
            Self::Export { book, out } => {
                let _claim = claim_output(&out.path, &book, out.overwrite)?;
                let done = book::export(&BookFile::open(book.as_deref())?, &out.path)?;
                out.format.print(&done, || {
                    format!(
                        "{} moves in {} positions; {} moves are unreachable from the start position",
                        done.entries, done.positions, done.unreachable
                    )
                })
            }
        }
    }
}

impl Show {
    fn run(self) -> Result<()> {
        let mut book = self.book.map_or_else(Book::built_in, Book::open)?;
        book.set_overlay(self.overlay.as_deref())?;
        book.set_policy(self.policy);
        book.set_transpositions(self.transpositions);
        let rows = book.moves(&self.position.game()?);
        self.format.print(&json!({ "moves": rows }), || table(&rows))
    }
}

fn table(rows: &[BookMove]) -> String {
    if rows.is_empty() {
        return "the book has no move in this position".into();
    }
    let mut text = "move        weight      wins     draws    losses   score  chance".to_owned();
    for BookMove { san, wins, draws, losses, weight, score, chance, transposition, .. } in rows {
        let score = score.map_or("-".into(), |score| format!("{:.1}%", 100.0 * score));
        let (chance, note) = (100.0 * chance, if *transposition { "  transposes" } else { "" });
        text += &format!(
            "\n{san:<8} {weight:>9} {wins:>9} {draws:>9} {losses:>9} {score:>7} {chance:>6.1}%{note}"
        );
    }
    text
}
