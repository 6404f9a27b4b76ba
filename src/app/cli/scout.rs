//! `plywood scout`

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::games::GamesFlags;
use super::options::{ModelFlag, rating};
use super::output::{self, Format, section};
use super::review::misplayed;
use crate::base::shown_name;
use crate::{Exploring, OpeningName, Scouted, Scouting};

/// Of each list, the text has only the first.
const SHOWN: usize = 6;

#[derive(clap::Parser)]
#[command(mut_arg("player", |it| it.help("Your opponent; repeat it for their other accounts [default: the one who is in most of the games]")))]
#[command(mut_arg("color", |it| it.required(true).help("The colour that your opponent will have")))]
#[command(mut_arg("last", |it| it.help("The latest so many of those, by date [default: 1000, unless a count or a date is given]")))]
pub struct Args {
    #[command(flatten)]
    inputs: GamesFlags,
    /// Your own repertoire, as PGN with variations
    #[arg(long, value_name = "FILE")]
    repertoire: Option<PathBuf>,
    /// Write it all as PGN with variations and comments, for a Lichess study or a GUI
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write it all as one page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Replace those files
    #[arg(long)]
    overwrite: bool,
    /// The most positions that the tree of their moves may have
    #[arg(long, value_name = "N", default_value_t = Scouting::POSITIONS)]
    positions: usize,
    /// Your own rating [default: theirs]
    #[arg(long, value_name = "N", value_parser = rating)]
    elo: Option<u16>,
    /// Nodes for a quick look at their replies; the deeper searches grow with it
    #[arg(long, value_name = "N", default_value_t = Exploring::NODES, value_parser = clap::value_parser!(u32).range(1..))]
    nodes: u32,
    #[command(flatten)]
    model: ModelFlag,
    /// Seeds the fit
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let job = Scouting::new(&self.model.open()?, self.inputs.color.context("give --color")?)
            .positions(self.positions)
            .nodes(self.nodes)
            .rating(self.elo)
            .seed(self.seed)
            .repertoire(self.repertoire.as_deref())
            .html(self.html.as_deref())
            .out(self.out.as_deref())
            .overwrite(self.overwrite);
        let scouted = job.run(&self.inputs.open()?, &output::monitor("games")?)?;
        output::warn_of_skips(&scouted.tally);
        self.format.print(&scouted, || describe(&scouted))
    }
}

fn line(chance: f64, moves: &str, opening: Option<OpeningName>, remark: String) -> String {
    let name = opening.map(|it| format!(" ({})", it.name)).unwrap_or_default();
    format!("{:>5.1}%  {moves}{name}\n          {remark}", 100.0 * chance)
}

fn describe(scouted: &Scouted) -> String {
    let theirs = scouted
        .likeliest(SHOWN)
        .into_iter()
        .map(|it| line(it.chance, &it.moves, it.opening, it.experience.describe()));
    let holes = scouted.holes.iter().take(SHOWN).map(|it| {
        line(
            it.chance,
            &it.moves,
            it.opening,
            format!("{}; try {}", it.experience.describe(), it.recommendation.san),
        )
    });
    let plan = scouted
        .lines
        .iter()
        .map(|it| line(it.chance, &it.moves, it.opening, it.recommendation.describe()));
    [
        format!("{}: {}", shown_name(&scouted.player), scouted.summary()),
        section("What they will play, with the chance of each line", theirs.collect(), ""),
        section("Moves of your repertoire that are not sound", scouted.unsound(), ""),
        section("Holes in your repertoire", holes.collect(), ""),
        section(
            "Where they keep going wrong",
            scouted.misplayed.iter().map(misplayed).collect(),
            "",
        ),
        section("What to play", plan.collect(), ""),
    ]
    .concat()
}
