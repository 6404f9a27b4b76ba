//! `plywood match`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::interrupt::{self, interrupted};
use super::output::{self, Format};
use crate::arena::{Adjudication, Entrant, Match, Pace, Rules, Sprt, Standing, openings};
use crate::base::files;
use crate::chess::TimeControl;

const SAVE_EVERY: Duration = Duration::from_secs(10);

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
    #[command(flatten)]
    adjudication: Adjudication,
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
    fn contest(&self) -> Result<Match> {
        let (openings, tally) = openings(self.openings.as_deref(), self.opening_plies, self.seed)?;
        output::warn_of_skips(&tally);
        // Without clocks, an opening played again is often the same game, and no new evidence.
        let is_timed = self.nodes.is_none() && self.depth.is_none();
        let until_decided = if is_timed { 100_000 } else { 2 * openings.len() };
        let usual = if self.sprt.is_some() { until_decided } else { 100 };
        let games = self.games.map_or(usual, |games| games as usize);
        if games > 2 * openings.len() {
            output::note(format_args!("the openings repeat after {} games", 2 * openings.len()));
        }
        let entrant = |command: &str, own: &[(String, String)]| Entrant {
            command: command.into(),
            options: [&self.option, own].concat(),
        };
        let pace = (self.nodes.map(Pace::Nodes))
            .or(self.depth.map(|depth| Pace::Depth(depth.into())))
            .or(self.movetime.map(|time| Pace::MoveTime(time.into())));
        Ok(Match {
            entrants: [
                entrant(&self.first, &self.first_option),
                entrant(&self.second, &self.second_option),
            ],
            openings,
            games,
            boards: self.concurrency.into(),
            rules: Rules {
                pace: pace.unwrap_or(Pace::Clock(self.tc)),
                adjudication: self.adjudication,
                patience: Duration::from_secs(self.timeout.into()),
                margin: Duration::from_millis(self.margin.into()),
            },
            sprt: self.sprt,
        })
    }

    pub fn run(self) -> Result<()> {
        let claim = |path| files::claim_output(path, &self.openings, self.overwrite);
        let _claim = self.pgn.as_deref().map(claim).transpose()?;
        let contest = self.contest()?;
        let names = contest.names(output::note)?;
        let save = |games: &BTreeMap<usize, String>| {
            let text: String = games.values().map(String::as_str).collect();
            self.pgn.as_ref().map_or(Ok(()), |path| files::write_atomically(path, text.as_bytes()))
        };
        let (stop, mut games, mut saved) = (interrupt::monitor()?, BTreeMap::new(), Instant::now());
        let standing = contest.run(&stop, |game, played, standing| {
            let ([wins, draws, losses], result) = (standing.games, played.result().as_str());
            let (number, reason) = (game + 1, played.reason());
            output::note(format_args!(
                "game {number}: {result}, {reason}; +{wins} ={draws} -{losses}"
            ));
            if self.pgn.is_some() {
                games.insert(game, contest.pgn(game, played, &names));
            }
            if saved.elapsed() >= SAVE_EVERY {
                saved = Instant::now();
                save(&games)?;
            }
            Ok(())
        })?;
        let saving = save(&games);
        saving.and(self.report(&names, &standing))?;
        ensure!(!stop.is_cancelled(), interrupted("the figures are of the games that ended"));
        Ok(())
    }

    fn report(&self, names: &[String; 2], standing: &Standing) -> Result<()> {
        let ([wins, draws, losses], (elo, error)) = (standing.games, standing.elo());
        let test = self.sprt.map(|it| (it.log_likelihood_ratio(standing), it.accepted(standing)));
        let figures = json!({
            "engines": names, "games": standing.count(), "wins": wins, "draws": draws, "losses": losses,
            "score": standing.score(), "elo": elo, "elo_error": error, "pairs": standing.pairs,
            "forfeits": standing.forfeits,
            "sprt": test.map(|(ratio, accepted)| json!({ "llr": ratio, "bound": Sprt::bound(), "accepted": accepted })),
        });
        self.format.print(&figures, || {
            let ([first, second], percent) = (names, 100.0 * standing.score());
            let mut text = format!(
                "{first} against {second}: +{wins} ={draws} -{losses}, {percent:.1}%, Elo {elo:+.0} ± {error:.0}"
            );
            for (name, forfeits) in names.iter().zip(&standing.forfeits) {
                for (kind, count) in forfeits.iter().filter(|(_, count)| **count > 0) {
                    text += &format!("\n{name} forfeited {count}: {}", kind.replace('_', " "));
                }
            }
            if let Some((ratio, accepted)) = test {
                let verdict = accepted.map_or("undecided".into(), |name| format!("{name} accepted"));
                text += &format!("\nSPRT: {verdict}, LLR {ratio:.2} of ±{:.2}", Sprt::bound());
            }
            text
        })
    }
}
