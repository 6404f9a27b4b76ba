//! `plywood book`

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::games::{GamesFlags, TierFlags};
use super::options::{PositionFlags, documented};
use super::output::{self, Format};
use crate::{Book, BookBuilding, BookMove, Games, Policy};

#[derive(clap::Subcommand)]
pub enum Args {
    /// Count the opening moves of games
    ///
    /// Every game is taken unless --keep is given. With --player or --color, only their own
    /// moves are offered.
    Build {
        #[command(flatten)]
        inputs: GamesFlags,
        #[command(flatten)]
        out: Out,
        /// Plies of each game to take
        #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u16).range(1..))]
        plies: u16,
        /// Leave out moves of fewer games
        #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
        min_count: u32,
        /// Leave out a game once either player is in this many
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        games_per_player: Option<u32>,
        /// Sort on disk beyond this much memory
        #[arg(long, value_name = "MB", default_value_t = 512, value_parser = clap::value_parser!(u32).range(1..))]
        memory: u32,
        #[command(flatten)]
        tiers: TierFlags,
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
    #[arg(long, default_value = "frequency", value_parser = documented::<Policy>())]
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
            Self::Build { inputs, out, plies, min_count, games_per_player, memory, tiers } => {
                let games = tiers.choose(Games::open_all(&inputs.paths)?, &inputs)?;
                let job =
                    BookBuilding::new(&out.path).overwrite(out.overwrite).min_count(min_count);
                let job = job.plies(plies).games_per_player(games_per_player).memory(memory);
                let built = job.run(&games, &output::monitor("games kept")?)?;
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
                let job =
                    BookBuilding::new(&out.path).overwrite(out.overwrite).min_count(min_count);
                let entries = job.merge(&books, &output::monitor("books")?)?;
                out.format.print(&json!({ "entries": entries }), || format!("{entries} moves"))
            }
            Self::Show(show) => show.run(),
            Self::Export { book, out } => {
                let done = book
                    .map_or_else(Book::built_in, Book::open)?
                    .export(&out.path, out.overwrite)?;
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
