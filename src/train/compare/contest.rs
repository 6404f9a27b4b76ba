//! Several models, or groups of seeds, on the same plies.

use serde::Serialize;

use crate::predict::measure::{GameScore, Mean, t_quantile};

/// A model, or the mean of a group of them.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Standing {
    /// As it was given.
    pub name: String,
    /// The mean over its models.
    pub bits_per_ply: f64,
    /// Of each of its models.
    pub bits_by_model: Vec<f64>,
    /// How often the likeliest move was played, from 0 to 1.
    pub top1: f64,
    /// The bits per ply of the first group, less this one's.
    pub gain: f64,
    /// 95%, over games and, if there is a spread, over seeds. `None` for the first, or one game.
    pub gain_interval: Option<[f64; 2]>,
}

struct Group {
    name: String,
    members: Vec<Mean>,
    top1: Mean,
    gain: Mean,
}

pub struct Contest {
    groups: Vec<Group>,
    pub games: usize,
}

impl Contest {
    /// Each group's name, and its number of models. There must be one, and none may be empty.
    pub fn new(groups: impl IntoIterator<Item = (String, usize)>) -> Self {
        let none = Mean::default();
        let group =
            |(name, size)| Group { name, members: vec![none; size], top1: none, gain: none };
        Self { groups: groups.into_iter().map(group).collect(), games: 0 }
    }

    /// One game, as each model of each group has scored it. `each` hears of every group's bits for
    /// every ply: the group, the ply's number, and the bits.
    pub fn add(&mut self, scores: &[Vec<&GameScore>], mut each: impl FnMut(usize, usize, f64)) {
        let plies = &scores[0][0].plies;
        self.games += usize::from(!plies.is_empty());
        for (row, ply) in plies.iter().enumerate() {
            let bits = |members: &[&GameScore]| {
                members.iter().map(|it| it.plies[row].bits).sum::<f64>() / members.len() as f64
            };
            for (index, (group, members)) in self.groups.iter_mut().zip(scores).enumerate() {
                for (mean, score) in group.members.iter_mut().zip(members) {
                    mean.add(self.games, score.plies[row].bits);
                    group.top1.add(self.games, (score.plies[row].rank == 0).into());
                }
                group.gain.add(self.games, bits(&scores[0]) - bits(members));
                each(index, ply.number, bits(members));
            }
        }
    }

    pub fn plies(&self) -> u64 {
        self.groups[0].gain.count
    }

    fn degrees(&self) -> usize {
        self.groups.iter().map(|group| group.members.len() - 1).sum()
    }

    /// The standard deviation between seeds, pooled over the groups that have several.
    pub fn seed_spread(&self) -> Option<f64> {
        let squares = self.groups.iter().flat_map(|group| {
            group.members.iter().map(|member| (member.value() - group.bits()).powi(2))
        });
        // Runs with one seed are one run.
        let spread = (squares.sum::<f64>() / self.degrees().max(1) as f64).sqrt();
        (spread > 1e-12).then_some(spread)
    }

    pub fn standings(&self) -> Vec<Standing> {
        let standing = |(index, group): (usize, &Group)| {
            let sizes = [&self.groups[0], group].map(|it| it.members.len() as f64);
            let seeds = self.seed_spread().map_or(0.0, |spread| {
                t_quantile(self.degrees()) * spread * (1.0 / sizes[0] + 1.0 / sizes[1]).sqrt()
            });
            let margin = group.gain.margin().filter(|_| index > 0).map(|games| games.hypot(seeds));
            let gain = group.gain.value();
            Standing {
                name: group.name.clone(),
                bits_per_ply: group.bits(),
                bits_by_model: group.members.iter().map(Mean::value).collect(),
                top1: group.top1.value(),
                gain,
                gain_interval: margin.map(|margin| [gain - margin, gain + margin]),
            }
        };
        self.groups.iter().enumerate().map(standing).collect()
    }
}

impl Group {
    fn bits(&self) -> f64 {
        self.members.iter().map(Mean::value).sum::<f64>() / self.members.len() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::predict::measure::PlyScore;
    use crate::testing::line_of;

    /// Each model spends its own number of bits, and one more in every other game.
    fn standings(groups: &[&[f64]]) -> Vec<Standing> {
        let mut contest = Contest::new(groups.iter().map(|it| (String::new(), it.len())));
        for game in 0..100 {
            let score = |bits: &f64| {
                let ply = PlyScore {
                    index: 0,
                    number: 0,
                    rating: None,
                    is_rating_limited: false,
                    bits: bits + f64::from(game % 2),
                    rank: 0,
                    favourite: (line_of("e4").moves()[0], 1.0),
                    legal_moves: 20,
                    legal_share: 1.0,
                    log_times: None,
                };
                GameScore { details: vec![], tier: None, has_clocks: false, plies: vec![ply] }
            };
            let scores: Vec<Vec<_>> =
                groups.iter().map(|it| it.iter().map(score).collect()).collect();
            let scores: Vec<Vec<_>> = scores.iter().map(|it| it.iter().collect()).collect();
            contest.add(&scores, |_, _, _| ());
        }
        contest.standings()
    }

    #[test]
    fn a_gain_that_seeds_explain_is_not_significant() {
        let [low, high] = standings(&[&[2.0], &[1.99]])[1].gain_interval.unwrap();
        assert!((low - 0.01).abs() < 1e-6 && (high - 0.01).abs() < 1e-6);
        // The spread is 0.01 with 4 degrees of freedom: 2.776 × 0.01 × √(2/3) = 0.0227.
        let groups = standings(&[&[1.99, 2.0, 2.01], &[1.98, 1.99, 2.0]]);
        let [low, high] = groups[1].gain_interval.unwrap();
        assert!((low + 0.0127).abs() < 1e-4 && (high - 0.0327).abs() < 1e-4, "{low} {high}");
        assert!((groups[1].bits_per_ply - 2.49).abs() < 1e-9 && groups[0].gain_interval.is_none());
    }
}
