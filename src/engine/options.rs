//! The engine's UCI options.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Error, Result};
use clap::ValueEnum;

use super::Session;
use crate::book::{BookFile, Overlay, Policy};
use crate::chess::RATINGS;
use crate::player::{Chooser, LEVELS, Opening, Preferences, Style};
use crate::sample::Temperatures;
use crate::search::Tablebase;
use crate::search::eval::{Nnue, NnueWeights};
use crate::search::ordering::Ordering;
use crate::uci::OptionKind::{Button, Check, Combo, Spin, Text};
use crate::uci::{self, OptionKind, OptionSpec, Value};

pub const OVERHEAD_MILLISECONDS: u32 = 20;

const fn option(name: &'static str, kind: OptionKind) -> OptionSpec {
    OptionSpec { name, kind }
}

const fn up_to(max: u32) -> OptionKind {
    Spin { default: 0, min: 0, max }
}

/// `elo` is the command line's, which a GUI must see as the default or it would undo it.
pub fn all(elo: Option<u16>) -> Vec<OptionSpec> {
    let [default, min, max] =
        [elo.unwrap_or(Preferences::ELO), *LEVELS.start(), *LEVELS.end()].map(u32::from);
    let strength = [
        option("UCI_LimitStrength", Check(elo.is_some())),
        option("UCI_Elo", Spin { default, min, max }),
    ];
    [&strength, OTHERS].concat()
}

const OTHERS: &[OptionSpec] = &[
    option("UCI_Opponent", Text),
    option("MatchOpponent", Check(false)),
    option("Style", Combo(&["Human", "Model", "Classic"])),
    option("HumanPace", Check(false)),
    option("ModelPath", Text),
    option("ModelTemperature", Text),
    option("Hash", Spin { default: Chooser::TABLE_MEGABYTES, min: 1, max: 1 << 18 }),
    option("Clear Hash", Button),
    option("Threads", Spin { default: 1, min: 1, max: 1024 }),
    option("MultiPV", Spin { default: 1, min: 1, max: 256 }),
    // It only tells a GUI that `go ponder` is understood.
    option("Ponder", Check(false)),
    option("Move Overhead", Spin { default: OVERHEAD_MILLISECONDS, min: 0, max: 10_000 }),
    option("UCI_ShowWDL", Check(false)),
    option("SyzygyPath", Text),
    option("EvalFile", Text),
    option("OrderingFile", Text),
    option("OwnBook", Check(false)),
    option("BookFile", Text),
    option("BookOverlay", Text),
    option("BookPolicy", Combo(&["Frequency", "Score", "Win", "Draw", "Uniform"])),
    option("BookDepth", Spin { default: Opening::PLIES, min: 0, max: 1000 }),
    option("BookVerify", Check(false)),
    option("Seed", up_to(i32::MAX as u32)),
    option("RandomBonus", up_to(1000)),
    option("EvalNoise", up_to(1000)),
    option("NodesPerSecond", up_to(100_000_000)),
    option("Plodding", up_to(100)),
    option("Oversight", up_to(100)),
];

/// Empty text stands for what is built in.
fn path(text: &str) -> Option<&Path> {
    (!text.is_empty()).then(|| Path::new(text))
}

/// From `TITLE RATING human|computer NAME`. A number that is no rating counts as `none`.
fn opponents_rating(text: &str) -> Result<Option<u16>> {
    let word = if text.is_empty() { Some("none") } else { text.split_whitespace().nth(1) };
    let word = word.context("UCI_Opponent is a title, a rating, human or computer, and a name")?;
    let rating = word.trim_end_matches('?').parse::<f64>().ok().filter(|&rating| rating >= 1.0);
    Ok(rating.map(|rating| (rating as u16).min(*RATINGS.end())))
}

pub fn set(session: &mut Session, name: &str, value: Value) -> Result<()> {
    let Chooser { searcher, opening, preferences, .. } = &mut session.player;
    let methods = &mut preferences.methods;
    match (name, value) {
        ("UCI_LimitStrength", Value::Check(limits)) => preferences.limits_strength = limits,
        ("UCI_Elo", Value::Spin(elo)) => preferences.elo = Some(elo as u16),
        ("UCI_Opponent", Value::Text(text)) => {
            // The last opponent is gone, whatever is said of this one.
            preferences.opponent = None;
            preferences.opponent = opponents_rating(text)?;
        }
        ("MatchOpponent", Value::Check(matches)) => preferences.matches_opponent = matches,
        ("Style", Value::Text(name)) => {
            preferences.style = Style::from_str(name, true).map_err(Error::msg)?
        }
        ("HumanPace", Value::Check(keeps)) => preferences.keeps_pace = keeps,
        ("ModelPath", Value::Text(folder)) => {
            session.player.set_model(path(folder).or(session.flags.model.as_deref()))?
        }
        ("ModelTemperature", Value::Text("")) => preferences.temperatures = Temperatures::default(),
        ("ModelTemperature", Value::Text(text)) => {
            preferences.temperatures =
                text.parse().map_err(Error::msg).context("ModelTemperature")?
        }
        ("RandomBonus", Value::Spin(most)) => methods.bonus = most,
        ("EvalNoise", Value::Spin(most)) => methods.noise = most,
        ("NodesPerSecond", Value::Spin(speed)) => methods.nodes_per_second = speed,
        ("Plodding", Value::Spin(percent)) => methods.plodding = percent,
        ("Oversight", Value::Spin(percent)) => methods.oversight = percent,
        ("Hash", Value::Spin(megabytes)) => searcher.set_table_size(megabytes as usize)?,
        ("Clear Hash", _) => searcher.forget(),
        ("Threads", Value::Spin(threads)) => {
            // More would only take turns, and be late for the clock.
            let cores = std::thread::available_parallelism().map_or(usize::MAX, usize::from);
            if threads as usize > cores {
                uci::note(format_args!("Threads: using {cores}, the cores of this machine"));
            }
            searcher.set_threads(cores.min(threads as usize));
        }
        ("MultiPV", Value::Spin(count)) => session.variations = count as usize,
        ("Move Overhead", Value::Spin(time)) => {
            session.overhead = Duration::from_millis(time.into())
        }
        ("UCI_ShowWDL", Value::Check(shows)) => session.shows_outlook = shows,
        ("SyzygyPath", Value::Text(folders)) => {
            let (tablebase, notes) = Tablebase::open(folders.as_ref());
            notes.into_iter().for_each(uci::note);
            searcher.tablebase = tablebase;
        }
        ("EvalFile", Value::Text(file)) => {
            searcher.set_evaluation(Nnue::new(&NnueWeights::open(path(file))?));
        }
        ("OrderingFile", Value::Text(file)) => searcher.ordering = Ordering::open(path(file))?,
        ("OwnBook", Value::Check(uses)) => preferences.uses_book = uses,
        ("BookFile", Value::Text(file)) => {
            (opening.repertoire.book, opening.is_built_in) =
                (BookFile::open(path(file))?, file.is_empty())
        }
        ("BookOverlay", Value::Text(file)) => {
            opening.repertoire.overlay =
                path(file).map(Overlay::open).transpose()?.unwrap_or_default();
        }
        ("BookPolicy", Value::Text(name)) => {
            opening.policy = Policy::from_str(name, true).map_err(Error::msg)?
        }
        ("BookDepth", Value::Spin(plies)) => opening.plies = plies as usize,
        ("BookVerify", Value::Check(verifies)) => opening.verifies = verifies,
        ("Seed", Value::Spin(seed)) => session.player.set_seed((seed > 0).then_some(seed.into())),
        _ => {}
    }
    Ok(())
}
