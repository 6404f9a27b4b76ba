//! The count of what became of the games that were read.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::remark::{Kind, Remark};
use super::skip::{Reason, Skip};
use crate::base::{Error, ErrorKind};

/// Names that are counted while the wanted player has not been seen.
const MOST_NAMES: usize = 100_000;

/// What became of the games that were read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// Games that were found, whether or not they were used.
    pub read: u64,
    pub(crate) skipped: BTreeMap<Reason, u64>,
    /// Games that were used after a repair.
    #[serde(default)]
    pub repaired: u64,
    /// Games with each kind of repair or doubt.
    #[serde(default)]
    pub(crate) remarks: BTreeMap<Kind, u64>,
    /// The place and the text of the first of each kind.
    #[serde(skip)]
    examples: BTreeMap<Kind, (String, String)>,
    /// Games of each name, until one of the wanted player's comes.
    #[serde(skip)]
    pub(crate) other_names: Option<HashMap<String, u64>>,
    /// The first few skipped games of each reason, what else was passed over, and a count of each
    /// kind of repair or doubt.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Tally {
    pub(crate) fn skip(&mut self, file: &str, skip: &Skip) {
        let count = self.skipped.entry(skip.reason).or_default();
        *count += 1;
        if *count <= if skip.reason.is_fault() { 5 } else { 1 } {
            let Skip { reason, line, detail } = skip;
            let colon = if detail.is_empty() { "" } else { ": " };
            self.warnings.push(format!("{file}:{line}: skipped ({reason}){colon}{detail}"));
        }
    }

    /// Games that were kept at first.
    pub(crate) fn leave_out(&mut self, reason: Reason, games: u64) {
        if games > 0 {
            *self.skipped.entry(reason).or_default() += games;
        }
    }

    /// Each kind counts once for a game.
    pub(crate) fn note(&mut self, file: &str, line: u64, remarks: &[Remark]) {
        self.repaired += u64::from(remarks.iter().any(|remark| remark.kind.is_repair()));
        for (index, Remark { kind, example }) in remarks.iter().enumerate() {
            if remarks[..index].iter().all(|earlier| earlier.kind != *kind) {
                *self.remarks.entry(*kind).or_default() += 1;
                self.examples
                    .entry(*kind)
                    .or_insert_with(|| (format!("{file}:{line}"), example.clone()));
            }
        }
    }

    pub(crate) fn note_name(&mut self, name: String) {
        if let Some(names) = &mut self.other_names
            && !name.is_empty()
            && (names.len() < MOST_NAMES || names.contains_key(&name))
        {
            *names.entry(name).or_default() += 1;
        }
    }

    /// Turns the remarks into warnings, once their counts are final.
    pub(crate) fn conclude(&mut self) {
        for (kind, (place, example)) in std::mem::take(&mut self.examples) {
            let games = match self.remarks[&kind] {
                1 => "1 game".into(),
                count => format!("the first of {count} games"),
            };
            self.warnings.push(format!("{place}: {example:?}: {games} with {}", kind.describe()));
        }
    }

    /// How many games were left out for each reason, such as `illegal_move` or `bot`.
    pub fn skipped(&self) -> BTreeMap<&'static str, u64> {
        self.skipped.iter().map(|(reason, &count)| (reason.into(), count)).collect()
    }

    /// The same for people, as in `3 bot, 1 variant`.
    pub fn reasons(&self) -> String {
        let counts = self.skipped.iter().map(|(reason, n)| format!("{n} {reason}"));
        counts.collect::<Vec<_>>().join(", ")
    }

    /// A sentence after a space, or nothing, on those that were left out for more than their age or their players.
    pub(crate) fn other_skips(&self) -> String {
        let asked = [Reason::NotLatest, Reason::OtherPlayer, Reason::OtherColour];
        let others = self.skipped.iter().filter(|it| !asked.contains(it.0));
        let others = others.map(|(reason, count)| format!("{count} {reason}")).join(", ");
        if others.is_empty() { others } else { format!(" Skipped: {others}.") }
    }

    /// The error for input of which nothing was left to work on.
    pub(crate) fn nothing_left(&self, advice: &str) -> Error {
        let reasons = if self.skipped.is_empty() { "none".into() } else { self.reasons() };
        let details: String = self.warnings.iter().map(|line| format!("\n  {line}")).collect();
        let names = self.other_names.iter().flatten().sorted_by(|a, b| (b.1, a.0).cmp(&(a.1, b.0)));
        let names = names.take(5).map(|(name, count)| format!("{name:?} ({count})")).join(", ");
        let advice = match &self.other_names {
            Some(_) if names.is_empty() => "; no game names its players".into(),
            Some(_) => format!("; the commonest names are {names}"),
            None => advice.to_owned(),
        };
        let read = self.read;
        ErrorKind::NoGames.because(format_args!(
            "no game to use: read {read}, skipped {reasons}{advice}{details}"
        ))
    }
}
