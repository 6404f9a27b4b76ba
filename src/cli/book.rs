//! `plywood book`

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use shakmaty::san::SanPlus;

use super::filter::FilterFlags;
use super::options::{GamesFlags, PositionFlags, check_output};
use super::output::{self, Format};
use crate::base::files;
use crate::book::{self, BookFile, BuildOptions, Counts, Offer, Overlay, Policy, Repertoire};
use crate::chess::notation;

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
    #[arg(long, default_value = "frequency")]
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
                check_output(&out.path, &games.paths, out.overwrite)?;
                let bar = output::progress("{spinner} {human_pos} games kept, {elapsed}")?;
                let games = games.open(filter.on_request())?;
                let built = book::build(&games, options, &out.path, |kept| bar.set_position(kept))?;
                bar.finish_and_clear();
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
                check_output(&out.path, &books, out.overwrite)?;
                let (entries, warnings) =
                    book::merge(&files::expand(&books), min_count, &out.path)?;
                warnings
                    .iter()
                    .for_each(|warning| output::note(format_args!("warning: {warning}")));
                out.format.print(&json!({ "entries": entries }), || format!("{entries} moves"))
            }
            Self::Show(show) => show.run(),
            Self::Export { book, out } => {
                check_output(&out.path, &book, out.overwrite)?;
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

#[derive(Serialize)]
struct Row {
    uci: String,
    san: String,
    #[serde(flatten)]
    counts: Counts,
    weight: u32,
    score: Option<f64>,
    chance: f64,
    transposition: bool,
}

impl Show {
    fn run(self) -> Result<()> {
        let overlay = self.overlay.as_deref().map(Overlay::open).transpose()?.unwrap_or_default();
        let repertoire = Repertoire { book: BookFile::open(self.book.as_deref())?, overlay };
        let line = self.position.line()?;
        let offers = repertoire.offers(line.position(), self.transpositions);
        let row = |(offer, chance): (&Offer, f64)| Row {
            uci: notation::uci(offer.played),
            san: SanPlus::from_move(line.position().clone(), offer.played).to_string(),
            counts: offer.counts,
            weight: offer.weight,
            score: offer.counts.score(),
            chance,
            transposition: offer.is_transposition,
        };
        let rows: Vec<_> = offers.iter().zip(self.policy.chances(&offers)).map(row).collect();
        self.format.print(&json!({ "moves": rows }), || table(&rows))
    }
}

fn table(rows: &[Row]) -> String {
    if rows.is_empty() {
        return "the book has no move in this position".into();
    }
    let mut text = "move        weight      wins     draws    losses   score  chance".to_owned();
    for Row {
        san,
        counts: Counts { wins, draws, losses, .. },
        weight,
        score,
        chance,
        transposition,
        ..
    } in rows
    {
        let score = score.map_or("-".into(), |score| format!("{:.1}%", 100.0 * score));
        let (chance, note) = (100.0 * chance, if *transposition { "  transposes" } else { "" });
        text += &format!(
            "\n{san:<8} {weight:>9} {wins:>9} {draws:>9} {losses:>9} {score:>7} {chance:>6.1}%{note}"
        );
    }
    text
}
