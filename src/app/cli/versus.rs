//! `plywood match`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::interrupt::{self, interrupted};
use super::output::{self, Format};
use crate::{EngineCommand, Match, MatchScore, Pace, Sprt, SprtResult, TimeControl};

#[derive(clap::Parser)]
pub struct Args {
    /// A UCI engine's program, with any arguments. Results are this one's
    first: String,
    /// Its opponent
    second: String,
    /// Each opening is played twice, with the colours changed [default: 100, or with --sprt as many as it takes]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    games: Option<u32>,
    /// Seconds for the game, and for each move
    #[arg(long, value_name = "BASE+INCREMENT", default_value = "5+0.05", value_parser = clock, group = "pace")]
    tc: TimeControl,
    /// Nodes for each move, in place of clocks
    #[arg(long, value_name = "N", group = "pace", value_parser = clap::value_parser!(u64).range(1..))]
    nodes: Option<u64>,
    /// A depth for each move, in place of clocks
    #[arg(long, value_name = "N", group = "pace", value_parser = clap::value_parser!(u8).range(1..))]
    depth: Option<u8>,
    /// Milliseconds for each move, in place of clocks
    #[arg(long, value_name = "MS", group = "pace", value_parser = clap::value_parser!(u32).range(1..))]
    movetime: Option<u32>,
    /// A UCI option for both engines; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    option: Vec<(String, String)>,
    /// A UCI option for the first engine
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    first_option: Vec<(String, String)>,
    /// A UCI option for the second engine
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    second_option: Vec<(String, String)>,
    /// PGN, or positions in a .epd or .fen file [default: eight plies of the example games]
    #[arg(long, value_name = "FILE")]
    openings: Option<PathBuf>,
    /// Use no more of each opening than this
    #[arg(long, value_name = "N")]
    opening_plies: Option<usize>,
    /// Seeds the order of the openings
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Games at a time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    concurrency: u16,
    /// Stop once the first engine is shown to lead by ELO1 and not ELO0, or the reverse
    #[arg(long, value_name = "ELO0,ELO1", allow_hyphen_values = true)]
    sprt: Option<Sprt>,
    /// End a game once both engines have given one side this lead for three moves each
    #[arg(long, value_name = "CENTIPAWNS")]
    resign: Option<u16>,
    /// Call a draw after move 40, once both engines have been this near zero for eight moves each
    #[arg(long, value_name = "CENTIPAWNS")]
    draw: Option<u16>,
    /// Call a draw after this many plies, the opening's not counted
    #[arg(long, value_name = "N")]
    max_plies: Option<u16>,
    /// How long an engine may take to answer where no clock runs
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// How far a clock may be overstepped
    #[arg(long, value_name = "MS", default_value_t = 0)]
    margin: u32,
    /// Write the games to this file
    #[arg(long, value_name = "FILE")]
    pgn: Option<PathBuf>,
    /// Replace that file
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    format: Format,
}

fn clock(text: &str) -> Result<TimeControl> {
    let control =
        text.parse::<TimeControl>().ok().filter(|_| !text.contains(['/', ':', '*', 'd', 'D']));
    let control = control.filter(|it| it.base.is_finite() && it.base.max(it.increment) >= 0.001);
    control.context("write seconds for the game and for each move, as in 5+0.05")
}

fn setting(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').context("write NAME=VALUE, as in Hash=64")?;
    Ok((name.trim().into(), value.trim().into()))
}

impl Args {
    pub fn run(self) -> Result<()> {
        let engine = |command: &str, own: &[(String, String)]| {
            let options = self.option.iter().chain(own);
            options.fold(EngineCommand::new(command), |engine, (name, value)| {
                engine.option(name, value)
            })
        };
        let pace = (self.nodes.map(Pace::Nodes))
            .or(self.depth.map(|depth| Pace::Depth(depth.into())))
            .or(self.movetime.map(|time| Pace::MoveTime(time.into())));
        let monitor = output::watched(interrupt::monitor()?, "games")?;
        let score = Match::new(
            engine(&self.first, &self.first_option),
            engine(&self.second, &self.second_option),
        )
        .games(self.games)
        .pace(pace.unwrap_or(Pace::Clock(self.tc)))
        .openings(self.openings)
        .opening_plies(self.opening_plies)
        .seed(self.seed)
        .concurrency(self.concurrency.into())
        .sprt(self.sprt)
        .resign(self.resign)
        .draw(self.draw)
        .max_plies(self.max_plies)
        .timeout(Duration::from_secs(self.timeout.into()))
        .margin(Duration::from_millis(self.margin.into()))
        .pgn(self.pgn)
        .overwrite(self.overwrite)
        .run(&monitor)?;
        self.format.print(&score, || describe(&score))?;
        ensure!(!monitor.is_cancelled(), interrupted("the figures are of the games that ended"));
        Ok(())
    }
}

fn describe(score: &MatchScore) -> String {
    let MatchScore { engines: [first, second], wins, draws, losses, elo, elo_error, .. } = score;
    let percent = 100.0 * score.score;
    let mut text = format!(
        "{first} against {second}: +{wins} ={draws} -{losses}, {percent:.1}%, Elo {elo:+.0} ± {elo_error:.0}"
    );
    for (name, forfeits) in score.engines.iter().zip(&score.forfeits) {
        for (kind, count) in forfeits.iter().filter(|(_, count)| **count > 0) {
            text += &format!("\n{name} forfeited {count}: {}", kind.replace('_', " "));
        }
    }
    if let Some(SprtResult { llr, bound, accepted }) = score.sprt {
        let verdict = accepted.map_or("undecided".into(), |name| format!("{name} accepted"));
        text += &format!("\nSPRT: {verdict}, LLR {llr:.2} of ±{bound:.2}");
    }
    text
}
