//! The engine's UCI options.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use itertools::Itertools;
use strum::{VariantArray, VariantNames};

use super::server::note;
use super::spec::OptionKind::{Button, Check, Combo, Offset, Spin, Text};
use super::spec::{OptionKind, OptionSpec, Value};
use super::{Session, open_model};
use crate::{Book, Player, Policy, Search, Style};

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
        [elo.unwrap_or(Player::USUAL_RATING), *Player::RATINGS.start(), *Player::RATINGS.end()]
            .map(u32::from);
    let strength = [
        option("UCI_LimitStrength", Check(elo.is_some())),
        option("UCI_Elo", Spin { default, min, max }),
    ];
    [&strength, OTHERS].concat()
}

const OTHERS: &[OptionSpec] = &[
    option("UCI_Opponent", Text),
    option("MatchOpponent", Check(false)),
    option("RatingOffset", Offset(2000)),
    option("Adaptive", Check(false)),
    option("MemoryFolder", Text),
    option("Style", Combo(<Style as VariantNames>::VARIANTS)),
    option("HumanPace", Check(false)),
    option("ModelPath", Text),
    option("ModelTemperature", Text),
    option("Hash", Spin { default: Search::HASH_MEGABYTES, min: 1, max: 1 << 18 }),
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
    option("ParametersFile", Text),
    option("OwnBook", Check(false)),
    option("BookFile", Text),
    option("BookOverlay", Text),
    option("BookPolicy", Combo(<Policy as VariantNames>::VARIANTS)),
    option("BookDepth", Spin { default: Book::DEPTH, min: 0, max: 1000 }),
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
    Ok(rating.map(|rating| rating as u16))
}

pub fn set(session: &mut Session, name: &str, value: Value) -> Result<()> {
    let Session { player, book, .. } = session;
    match (name, value) {
        ("UCI_LimitStrength", Value::Check(limits)) => session.limits_strength = limits,
        ("UCI_Elo", Value::Spin(elo)) => player.set_rating(elo as u16)?,
        ("UCI_Opponent", Value::Text(text)) => {
            // The last opponent is gone, whatever is said of this one.
            player.set_opponent(None);
            player.set_opponent_name(&text.split_whitespace().skip(3).join(" "));
            player.set_opponent(opponents_rating(text)?);
        }
        ("MatchOpponent", Value::Check(matches)) => session.matches_opponent = matches,
        ("RatingOffset", Value::Offset(points)) => player.set_rating_offset(points),
        ("Adaptive", Value::Check(adapts)) => {
            session.adapts = adapts;
            player.set_adaptive(adapts);
        }
        ("MemoryFolder", Value::Text(folder)) => player.set_memory_folder(path(folder)),
        ("Style", Value::Combo(index)) => {
            player.set_style(<Style as VariantArray>::VARIANTS[index])
        }
        ("HumanPace", Value::Check(waits)) => player.set_human_pace(waits),
        ("ModelPath", Value::Text(folder)) => {
            player.set_model(&open_model(path(folder).or(session.flags.model.as_deref()))?)?
        }
        ("ModelTemperature", Value::Text("")) => player.clear_temperatures(),
        ("ModelTemperature", Value::Text(text)) => {
            player.set_temperatures(text.parse().context("ModelTemperature")?)
        }
        ("Hash", Value::Spin(megabytes)) => player.search().set_hash(megabytes as usize)?,
        ("Clear Hash", _) => player.search().clear(),
        ("Threads", Value::Spin(threads)) => {
            let used = player.search().set_threads(threads as usize);
            if used < threads as usize {
                note(format_args!("Threads: using {used}, the cores of this machine"));
            }
        }
        ("MultiPV", Value::Spin(count)) => session.variations = count as usize,
        ("Move Overhead", Value::Spin(time)) => {
            session.overhead = Duration::from_millis(time.into())
        }
        ("UCI_ShowWDL", Value::Check(shows)) => session.shows_wdl = shows,
        ("SyzygyPath", Value::Text(folders)) => {
            player.search().set_tablebases(folders).into_iter().for_each(note)
        }
        ("OwnBook", Value::Check(uses)) => session.uses_book = uses,
        ("BookFile", Value::Text(file)) => book.set_file(path(file))?,
        ("BookOverlay", Value::Text(file)) => book.set_overlay(path(file))?,
        ("BookPolicy", Value::Combo(index)) => {
            book.set_policy(<Policy as VariantArray>::VARIANTS[index])
        }
        ("BookDepth", Value::Spin(plies)) => book.set_depth(plies as usize),
        ("BookVerify", Value::Check(verifies)) => book.set_transpositions(verifies),
        ("Seed", Value::Spin(0)) => player.clear_seed(),
        ("Seed", Value::Spin(seed)) => player.set_seed(seed.into()),
        ("RandomBonus", Value::Spin(most)) => player.methods().bonus = most,
        ("EvalNoise", Value::Spin(most)) => player.methods().noise = most,
        ("NodesPerSecond", Value::Spin(speed)) => player.methods().nodes_per_second = speed,
        ("Plodding", Value::Spin(percent)) => player.methods().plodding = percent,
        ("Oversight", Value::Spin(percent)) => player.methods().oversight = percent,
        ("EvalFile", Value::Text(file)) => player.search().set_evaluation(path(file))?,
        ("OrderingFile", Value::Text(file)) => player.search().set_ordering(path(file))?,
        ("ParametersFile", Value::Text(file)) => player.search().set_parameters(path(file))?,
        _ => {}
    }
    // UCI keeps apart a setting and its switch.
    player.set_matches_opponent(session.matches_opponent);
    player.set_limited(session.limits_strength);
    player.set_book(session.uses_book.then_some(book));
    Ok(())
}
