//! What stands out in a player's games by more than chance explains.

use std::collections::BTreeMap;

use itertools::{Itertools, izip};
use shakmaty::Color;

use super::finding::Place;
use super::statistics::{Count, Statistics};
use super::{Example, Finding, Month, Numbered, RatingSource, Subject, Topic};
use crate::chess::{Line, Motif};
use crate::predict::measure::Mean;

const MOST_FINDINGS: usize = 5;
const MOST_EXAMPLES: usize = 10;
/// Behind a finding, and behind each half of a trend.
const FEWEST_GAMES: usize = 8;
const FEWEST_CASES: u32 = 4;
/// How often chance may make a finding, for the motifs together and for each other topic. They add up to 8%.
const MOTIFS_RISK: f64 = 0.032;
const OTHER_RISK: f64 = 0.012;
/// What the model itself may be off by, which no number of games makes up for: a share of the mistakes,
/// a chance of winning, and a logarithm of time.
const COUNT_ERROR: f64 = 0.1;
const WIN_ERROR: f64 = 0.05;
const TIME_ERROR: f64 = 0.1;
/// In rating points.
const FIRST_MOVE: f64 = 15.0;

/// The chance of so many standard deviations or more.
fn tail(deviations: f64) -> f64 {
    libm::erfc(deviations / std::f64::consts::SQRT_2) / 2.0
}

/// That a Poisson count is this high.
fn poisson_tail(seen: f64, expected: f64) -> f64 {
    let term = |count: f64| {
        libm::exp(
            count * libm::log(expected.max(f64::MIN_POSITIVE))
                - expected
                - libm::lgamma(count + 1.0),
        )
    };
    let counts = (0..).map(|more| seen + f64::from(more));
    counts.take_while(|&it| it <= expected || term(it) > f64::EPSILON * term(seen)).map(term).sum()
}

/// Its name in the plural, and what to look for.
fn words(motif: Motif) -> (&'static str, &'static str) {
    match motif {
        Motif::HangingPiece => ("captures of undefended pieces", "pieces that nothing defends"),
        Motif::Fork => ("forks", "squares from which one piece attacks two"),
        Motif::Pin => ("pins", "pieces that stand on a line with their king"),
        Motif::Skewer => ("skewers", "kings and queens with a piece behind them"),
        Motif::DiscoveredAttack => {
            ("discovered attacks", "pieces that mask a bishop, a rook or a queen")
        }
        Motif::TrappedPiece => ("trapped pieces", "pieces with no safe square"),
        Motif::Deflection => ("deflections", "defenders that a check or a capture can force away"),
        Motif::CapturingDefender => ("captures of a defender", "defenders that can be taken"),
        Motif::BackRankMate => ("back-rank mates", "a king with no square off its first rank"),
        Motif::MateIn1 => ("mates in one", "every check"),
        _ => ("mates in a few moves", "series of checks"),
    }
}

/// A finding, and its chance of being one by chance over the risk that it may have. It counts below 1.
type Candidate = (f64, Finding);

struct Games<'a> {
    subject: &'a Subject,
    all: Vec<(Color, &'a Numbered, &'a Statistics)>,
    /// As in `players of 1500`.
    peers: String,
}

/// Of one of the games.
struct Outcome {
    index: usize,
    score: f64,
    /// Over what the ratings expect.
    surplus: f64,
}

fn score(side: Color, game: &Numbered) -> Option<f64> {
    game.record.info.result.map(|it| 1.0 - it.index_for(side) as f64 / 2.0)
}

/// By the Elo formula. Without both ratings, the players are taken for equals.
fn expected_score(side: Color, game: &Numbered) -> f64 {
    let ratings = game.record.info.ratings();
    let lead = ratings[side]
        .zip(ratings[!side])
        .map_or(0.0, |(own, other)| f64::from(own) - f64::from(other));
    1.0 / (1.0 + libm::exp10(-(lead + side.fold_wb(FIRST_MOVE, -FIRST_MOVE)) / 400.0))
}

fn month(game: &Numbered) -> Option<String> {
    let date = game.record.info.date;
    (date.year > 0 && date.month > 0).then(|| format!("{}-{:02}", date.year, date.month))
}

impl<'a> Games<'a> {
    fn new(subject: &'a Subject, statistics: &'a [Statistics]) -> Self {
        let all =
            izip!(&subject.games, statistics).map(|((side, game), it)| (*side, game, it)).collect();
        let estimated =
            if subject.rating_from == RatingSource::Moves { " (estimated)" } else { "" };
        Self {
            subject,
            all,
            peers: format!("players of {}{estimated}", crate::model::known_rating(subject.rating)),
        }
    }

    /// With the latest of these places as its positions.
    fn finding(
        &self,
        (topic, motif): (Topic, Option<Motif>),
        [claim, evidence, advice]: [String; 3],
        places: impl Iterator<Item = Place>,
    ) -> Finding {
        let by_date = places.sorted_by_key(|it| (self.all[it.0].1.record.info.when(), it.0));
        let positions =
            by_date.rev().take(MOST_EXAMPLES).map(|it| Example::at(self.subject, it)).collect_vec();
        let games = positions.iter().map(|it| it.game).collect();
        Finding { topic, motif, claim, evidence, advice, games, positions }
    }

    /// In each game that has one.
    fn places(&self, ply: impl Fn(&Statistics) -> Option<usize>) -> impl Iterator<Item = Place> {
        self.all.iter().enumerate().filter_map(move |(game, it)| Some((game, ply(it.2)?)))
    }

    fn motifs(&self) -> Vec<Candidate> {
        let mut sums = BTreeMap::<_, Count>::new();
        for (key, count) in self.all.iter().flat_map(|it| &it.2.motifs) {
            let sum = sums.entry(*key).or_default();
            sum.seen += count.seen;
            sum.expected += count.expected;
            sum.at_most += count.at_most;
        }
        let tests = sums.len() as f64;
        let candidate = |(key @ (topic, motif), Count { seen, expected, at_most, .. })| {
            let (name, sign) = words(motif);
            let (verb, done, advice) = match topic {
                Topic::Missed => (
                    "miss",
                    "missed",
                    format!("Before each move, look in the opponent's camp for {sign}."),
                ),
                _ => (
                    "allow",
                    "allowed",
                    format!(
                        "Before you let go of a piece, look as your opponent would for {sign}."
                    ),
                ),
            };
            let words = [
                format!("You {verb} too many {name}."),
                format!("You {done} {seen}, where {} would have {done} {expected:.1}.", self.peers),
                format!("{advice} Solve puzzles with the motif {motif}."),
            ];
            let places = self.places(|it| it.motifs.get(&key)?.first_ply);
            let finding = self.finding((topic, Some(motif)), words, places);
            (
                poisson_tail(seen.into(), (1.0 + COUNT_ERROR) * expected.max(at_most)) * tests
                    / MOTIFS_RISK,
                finding,
            )
        };
        sums.into_iter().filter(|it| it.1.seen >= FEWEST_CASES).map(candidate).collect()
    }

    /// An opening must go worse than the ratings expect, and worse than the player's others.
    fn openings(&self) -> Vec<Candidate> {
        let outcome = |(index, &(side, game, _)): (usize, &(Color, &Numbered, _))| {
            let score = score(side, game)?;
            Some(Outcome { index, score, surplus: score - expected_score(side, game) })
        };
        let scored = self.all.iter().enumerate().filter_map(outcome).collect_vec();
        let whole = scored.iter().map(|it| it.surplus).sum::<f64>();
        let mut named = BTreeMap::<_, Vec<_>>::new();
        for it in &scored {
            let (side, Numbered { record, .. }, _) = self.all[it.index];
            let names = Line::of_game(record).opening_names().collect_vec();
            let Some(&Some(opening)) = names.last() else { continue };
            let [family, variation] =
                [':', ','].map(|end| opening.name.split(end).next().unwrap_or_default());
            for name in [family, variation].into_iter().dedup() {
                let reached =
                    names.iter().position(|it| it.is_some_and(|it| it.name.starts_with(name)));
                let ply = reached.unwrap_or(0).saturating_sub(1);
                named.entry((side.is_white(), family, name)).or_default().push((it, ply));
            }
        }
        named.retain(|_, games| games.len() >= FEWEST_GAMES);
        let mut all = vec![];
        for (&(is_white, family, name), games) in &named {
            let (count, others) = (games.len() as f64, (scored.len() - games.len()) as f64);
            let points = games.iter().map(|it| it.0.score).sum::<f64>();
            let own = games.iter().map(|it| it.0.surplus).sum::<f64>();
            let shortfall = ((whole - own) / others.max(1.0)).min(0.0) - own / count;
            let side = if is_white { "White" } else { "Black" };
            let words = [
                format!("With {side}, this opening goes badly: {name}."),
                format!(
                    "You scored {:.0}% in {count} games, where the ratings expect {:.0}%.",
                    100.0 * points / count,
                    100.0 * (points - own) / count
                ),
                "Go through the games that you lost in it, and mend the line or choose another."
                    .into(),
            ];
            let lost = games.iter().filter(|it| it.0.score == 0.0).map(|it| (it.0.index, it.1));
            // A result's standard deviation is at most a half.
            let chance = tail(2.0 * shortfall * count.sqrt()) * named.len() as f64 / OTHER_RISK;
            all.push((
                (is_white, family),
                (chance, self.finding((Topic::Opening, None), words, lost)),
            ));
        }
        let ranked = all.into_iter().sorted_by(|a, b| a.1.0.total_cmp(&b.1.0));
        ranked.unique_by(|it| it.0).map(|it| it.1).collect()
    }

    fn conversion(&self) -> Option<Candidate> {
        let won = |(index, &(side, game, it)): (usize, &(Color, &Numbered, &Statistics))| {
            let (ply, chance) = it.when_won?;
            Some(((index, ply), score(side, game)? == 1.0, chance))
        };
        let games = self.all.iter().enumerate().filter_map(won).collect_vec();
        let (count, wins) = (games.len(), games.iter().filter(|it| it.1).count());
        let expected: f64 = games.iter().map(|it| it.2).sum();
        let lenient = || games.iter().map(|it| (it.2 - WIN_ERROR).max(0.0));
        let spread = lenient().map(|it| it * (1.0 - it)).sum::<f64>().sqrt();
        let words = [
            "You let too many won positions slip.".into(),
            format!("You won {wins} of the {count} games in which you stood won, where {} would have won {expected:.0}.", self.peers),
            "When you are ahead, first stop the opponent's threats, then trade pieces, and keep time in hand.".into(),
        ];
        let slipped = games.iter().filter(|it| !it.1).map(|it| it.0);
        let finding = self.finding((Topic::Conversion, None), words, slipped);
        (count >= FEWEST_GAMES).then(|| {
            (tail((lenient().sum::<f64>() - wins as f64 - 0.5) / spread) / OTHER_RISK, finding)
        })
    }

    /// Easy moves are set against hard ones, so that being quick or slow throughout counts for nothing.
    fn time(&self) -> Option<Candidate> {
        let (mut means, mut worst) = ([Mean::default(); 3], vec![]);
        for (index, &(.., Statistics { times: [easy, hard], hastiest, .. })) in
            self.all.iter().enumerate()
        {
            let Some((easy, hard)) = easy.excess().zip(hard.excess()) else { continue };
            izip!(&mut means, [easy, hard, easy - hard]).for_each(|(mean, it)| mean.add(index, it));
            worst.extend(
                hastiest.filter(|_| easy - hard > 2.0 * TIME_ERROR).map(|it| (index, it.0)),
            );
        }
        let [easy, hard, contrast] = means;
        let margin = contrast.margin().filter(|_| contrast.games >= FEWEST_GAMES)?;
        let words = [
            "You give hard moves too little of your time, and easy ones too much.".into(),
            format!(
                "Where few go wrong you take {:.0}% of the time that {} take, and where many do you take {:.0}%.",
                100.0 * libm::exp(easy.value()),
                self.peers,
                100.0 * libm::exp(hard.value())
            ),
            "Play known and forced moves at once, and stop to calculate when there are captures, checks or threats.".into(),
        ];
        let finding = self.finding((Topic::Time, None), words, worst.into_iter());
        Some((tail(1.96 * (contrast.value() - TIME_ERROR) / margin) / OTHER_RISK, finding))
    }

    fn by_month(&self) -> BTreeMap<String, Vec<&'a Statistics>> {
        let dated = self.all.iter().filter_map(|it| Some((month(it.1)?, it.2)));
        dated.filter(|it| it.1.losses.moves > 0).into_group_map().into_iter().collect()
    }

    /// The months are split where the games are, whatever their losses.
    fn trend(&self) -> Option<Candidate> {
        let months = self.by_month().into_iter().collect_vec();
        let count = |months: &[(_, Vec<_>)]| months.iter().map(|it| it.1.len()).sum::<usize>();
        let split =
            (1..months.len()).max_by_key(|&at| count(&months[..at]).min(count(&months[at..])))?;
        let [early, late] = [&months[..split], &months[split..]].map(|months| {
            let mut mean = Mean::default();
            for (index, Statistics { losses, .. }) in months.iter().flat_map(|it| &it.1).enumerate()
            {
                (0..losses.moves).for_each(|_| mean.add(index, losses.excess().unwrap_or(0.0)));
            }
            mean
        });
        let margin = early.margin()?.hypot(late.margin()?);
        let change = late.value() - early.value();
        let (claim, way, advice) = match change < 0.0 {
            true => ("You are getting better.", "less", "Keep to what you have been doing."),
            false => (
                "Your play has slipped.",
                "more",
                "Look for what has changed: the time control, the openings, or how many games you play at a sitting.",
            ),
        };
        let evidence = format!(
            "Since {}, each move has lost {:.1}% {way} of your winning chances than in the {} games before, in positions as hard.",
            months[split].0,
            change.abs(),
            early.games
        );
        let words = [claim.into(), evidence, advice.into()];
        let finding = self.finding((Topic::Trend, None), words, [].into_iter());
        (early.games.min(late.games) >= FEWEST_GAMES)
            .then(|| (2.0 * tail(1.96 * change.abs() / margin) / OTHER_RISK, finding))
    }
}

/// There are statistics for each of the subject's games.
pub fn findings(subject: &Subject, statistics: &[Statistics]) -> Vec<Finding> {
    let games = Games::new(subject, statistics);
    let others = [games.conversion(), games.time(), games.trend()].into_iter().flatten();
    let all =
        games.motifs().into_iter().chain(games.openings()).chain(others).filter(|it| it.0 < 1.0);
    all.sorted_by(|a, b| a.0.total_cmp(&b.0)).take(MOST_FINDINGS).map(|it| it.1).collect()
}

pub fn months(subject: &Subject, statistics: &[Statistics]) -> Vec<Month> {
    let month = |(month, games): (String, Vec<&Statistics>)| {
        let losses = || games.iter().map(|it| it.losses);
        let moves = losses().map(|it| f64::from(it.moves)).sum::<f64>();
        let [loss, expected] =
            [losses().map(|it| it.own).sum::<f64>(), losses().map(|it| it.expected).sum()];
        Month { month, games: games.len(), loss: loss / moves, expected: expected / moves }
    };
    Games::new(subject, statistics).by_month().into_iter().map(month).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Monitor;
    use crate::predict::Model;
    use crate::review::Selection;
    use crate::review::statistics::Sum;

    /// Ann has White in 60 games over three months. Every other one is a Sicilian.
    fn topics(
        result: impl Fn(usize) -> &'static str,
        statistics: impl Fn(usize) -> Statistics,
    ) -> Vec<Topic> {
        let game = |index: usize| {
            let (month, reply) = (index / 20 + 1, ["c5", "e6"][index % 2]);
            format!(
                "[White \"Ann\"][Black \"b{index}\"][Date \"2024.0{month}.01\"] 1. e4 {reply} {}\n",
                result(index)
            )
        };
        let games = crate::data::Games::from_pgn((0..60).map(game).join(""));
        let selection = Selection::of_one_player(&games, 60, &Monitor::new()).unwrap();
        let subject =
            Subject::new(selection, Some(1500), &Model::built_in().unwrap().transformer).unwrap();
        let found = findings(&subject, &(0..60).map(statistics).collect_vec());
        for it in found.iter().filter(|it| it.topic != Topic::Trend) {
            let shown = if it.topic == Topic::Opening { "1... c5" } else { "1. e4" };
            let Example { played_san, opponent, game, .. } = &it.positions[0];
            assert_eq!((&**played_san, opponent), (shown, &format!("b{}", game - 1)));
            assert!(it.positions.len() == MOST_EXAMPLES && *game > 55);
        }
        found.iter().map(|it| it.topic).collect()
    }

    #[test]
    fn each_topic_is_found_when_it_is_there_and_only_then() {
        let even = |index| ["1-0", "0-1"][index / 2 % 2];
        let sum = |index: usize, more: f64| Sum {
            moves: 10,
            own: 20.0 + (index % 5) as f64 + more,
            expected: 22.0,
        };
        let usual = |index| Statistics {
            motifs: [(
                (Topic::Allowed, Motif::Fork),
                Count {
                    seen: (index % 4 == 0).into(),
                    expected: 0.2,
                    at_most: 0.2,
                    first_ply: None,
                },
            )]
            .into(),
            losses: sum(index, 0.0),
            times: [sum(index, 0.0), sum(index + 1, 0.0)],
            hastiest: Some((0, 0.0)),
            when_won: Some((0, 0.55)),
        };
        assert_eq!(topics(even, usual), []);
        let fork = [(
            (Topic::Missed, Motif::Fork),
            Count { seen: 1, expected: 0.4, at_most: 0.5, first_ply: Some(0) },
        )];
        assert_eq!(
            topics(even, |it| Statistics { motifs: fork.into(), ..usual(it) }),
            [Topic::Missed]
        );
        assert_eq!(topics(|it| ["0-1", "1-0"][it % 2], usual), [Topic::Opening]);
        assert_eq!(
            topics(even, |it| Statistics { when_won: Some((0, 0.9)), ..usual(it) }),
            [Topic::Conversion]
        );
        assert_eq!(
            topics(even, |it| Statistics { times: [sum(it, 4.0), sum(it + 1, 0.0)], ..usual(it) }),
            [Topic::Time]
        );
        assert_eq!(
            topics(even, |it| Statistics { times: [sum(it, 4.0), sum(it + 1, 4.0)], ..usual(it) }),
            []
        );
        let improving = |it| Statistics { losses: sum(it, -((it / 20) as f64) * 3.0), ..usual(it) };
        assert_eq!(topics(even, improving), [Topic::Trend]);
    }

    #[test]
    fn the_tail_of_a_count_is_exact() {
        for (seen, expected, exact) in
            [(4.0, 0.5, 0.001_752), (20.0, 10.0, 0.003_454), (130.0, 100.0, 0.002_282)]
        {
            assert!((poisson_tail(seen, expected) / exact - 1.0).abs() < 0.001, "{seen}");
        }
    }
}
