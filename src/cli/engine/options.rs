//! The engine's UCI options.

use std::path::Path;
use std::time::Duration;

use anyhow::{Error, Result};
use clap::ValueEnum;

use super::Session;
use crate::book::{Book, Overlay, Policy};
use crate::player::{Opening, Player};
use crate::search::Tablebase;
use crate::search::eval::{Evaluation, Weights};
use crate::search::ordering::Ordering;
use crate::uci::OptionKind::{Button, Check, Combo, Spin, Text};
use crate::uci::{self, OptionKind, OptionSpec, Value};

pub const OVERHEAD_MILLISECONDS: u32 = 20;

const fn option(name: &'static str, kind: OptionKind) -> OptionSpec {
    OptionSpec { name, kind }
}

pub const OPTIONS: &[OptionSpec] = &[
    option("Hash", Spin { default: Player::TABLE_MEGABYTES, min: 1, max: 1 << 18 }),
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
    option("Seed", Spin { default: 0, min: 0, max: i32::MAX as u32 }),
];

/// Empty text stands for what is built in.
fn path(text: &str) -> Option<&Path> {
    (!text.is_empty()).then(|| Path::new(text))
}

pub fn set(session: &mut Session, name: &str, value: Value) -> Result<()> {
    let Player { searcher, opening, .. } = &mut session.player;
    match (name, value) {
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
            searcher.set_evaluation(Evaluation::new(&Weights::open(path(file))?));
        }
        ("OrderingFile", Value::Text(file)) => searcher.ordering = Ordering::open(path(file))?,
        ("OwnBook", Value::Check(uses)) => session.uses_book = uses,
        ("BookFile", Value::Text(file)) => opening.repertoire.book = Book::open(path(file))?,
        ("BookOverlay", Value::Text(file)) => {
            opening.repertoire.overlay =
                path(file).map(Overlay::open).transpose()?.unwrap_or_default();
        }
        ("BookPolicy", Value::Text(name)) => {
            opening.policy = Policy::from_str(name, true).map_err(Error::msg)?
        }
        ("BookDepth", Value::Spin(plies)) => opening.plies = plies as usize,
        ("BookVerify", Value::Check(verifies)) => opening.verifies = verifies,
        ("Seed", Value::Spin(seed)) => session.player.seed((seed > 0).then_some(seed.into())),
        _ => {}
    }
    Ok(())
}
