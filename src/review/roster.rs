//! Gathering each player's games for an estimate of their rating.

use std::collections::HashMap;

use serde::Serialize;

use super::{Accuracy, Estimate, Likelihoods};
use crate::chess::{Participant, folded};

/// One player's estimated rating, from some of their games.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RatedPlayer {
    /// Empty if the game does not say.
    pub name: String,
    /// From the moves alone.
    #[serde(flatten)]
    pub estimate: Estimate,
    /// Of their moves, in nats, at ratings from 600 to 2700 in steps of 300.
    pub log_likelihoods: Vec<f64>,
    /// Behind the estimate.
    pub games: u32,
    /// The mean of the rating tags, which the estimate has not seen.
    pub tagged: Option<f64>,
}

#[derive(Default)]
struct Group {
    name: String,
    likelihoods: Likelihoods,
    tags: Vec<f64>,
}

pub struct Roster {
    /// The games for one estimate. `None` for all of a player's.
    every: Option<u32>,
    groups: Vec<Group>,
    /// By name, those that can take another game.
    open: HashMap<String, usize>,
}

impl Roster {
    pub fn new(every: Option<u32>) -> Self {
        Self { every, groups: vec![], open: HashMap::new() }
    }

    /// `person` stands for all the accounts of one.
    pub fn add(
        &mut self,
        player: &Participant,
        person: Option<&String>,
        likelihoods: &Likelihoods,
    ) {
        let name = folded(person.unwrap_or(&player.name));
        // Players without a name need not be the same person.
        let index = self.open.remove(&name).filter(|_| !name.is_empty()).unwrap_or_else(|| {
            self.groups.push(Group { name: player.name.clone(), ..Group::default() });
            self.groups.len() - 1
        });
        let group = &mut self.groups[index];
        group.likelihoods.add(likelihoods);
        group.tags.extend(player.rating.map(f64::from));
        if self.every != Some(group.likelihoods.games) {
            self.open.insert(name, index);
        }
    }

    /// Only groups with all their games count toward the accuracy.
    pub fn finish(self) -> (Vec<RatedPlayer>, Option<Accuracy>) {
        let rated = |Group { name, likelihoods, tags }| RatedPlayer {
            name,
            estimate: likelihoods.estimate(),
            log_likelihoods: likelihoods.log_likelihoods.into(),
            games: likelihoods.games,
            tagged: (!tags.is_empty()).then(|| tags.iter().sum::<f64>() / tags.len() as f64),
        };
        let players: Vec<_> = self.groups.into_iter().map(rated).collect();
        let whole = players.iter().filter(|it| self.every.is_none_or(|games| games == it.games));
        let cases: Vec<_> = whole.filter_map(|it| Some((it.estimate, it.tagged?))).collect();
        (players, Accuracy::of(&cases))
    }
}
