//! The root: iterative deepening, aspiration windows, several variations, and when to stop.

use std::cmp::Reverse;
use std::sync::atomic::Ordering::Relaxed;

use shakmaty::Move;

use super::ordering::{Picker, ScoredMove};
use super::pruning::Visit;
use super::score::{Bound, INFINITE, MATE, MAX_PLY, RawScore, is_proven, with_bonus};
use super::step::Packed;
use super::worker::{UNEVALUATED, Worker};
use super::{SearchResult, Settings, Technique};

/// Mates of up to this many moves are looked for at full width, which finds the shortest.
const LONGEST_EXACT_MATE: u32 = 5;
const SOUND_DEPTH: u32 = 6;
const MAX_DEPTH: u32 = MAX_PLY as u32 - 20;

/// A principal variation.
#[derive(Clone, Debug)]
pub struct Pv {
    /// Never empty.
    pub moves: Vec<Move>,
    pub score: RawScore,
    pub bound: Bound,
    pub depth: u32,
}

struct RootMove {
    /// Its score includes the bonus.
    variation: Pv,
    candidate: ScoredMove,
    bonus: i32,
    /// Spent on it in all iterations.
    nodes: u64,
}

impl Worker<'_> {
    pub(super) fn deepen(&mut self) -> SearchResult {
        let request = self.shared.request;
        let mut roots = self.root_moves();
        let wanted = request.variations.clamp(1, roots.len().max(1));
        let mut last_depth =
            request.limits.depth.map_or(MAX_DEPTH, |depth| depth.clamp(1, MAX_DEPTH));
        if roots.is_empty() {
            return self.result(&roots);
        }
        if let Some(moves) = request.limits.mate.filter(|&moves| moves <= LONGEST_EXACT_MATE) {
            // So that there is a sound move to play if the hunt is cut short.
            for depth in 1..=last_depth.min(SOUND_DEPTH) as i32 {
                self.root_depth = depth;
                self.aspire(&mut roots, depth);
            }
            if self.find_mate(&mut roots, last_depth.min(2 * moves)) {
                return self.result(&roots[..1]);
            }
            last_depth = last_depth.min(SOUND_DEPTH.max(2 * moves + 1));
        }
        let (mut settled_for, mut usual_score) = (0, None);
        for depth in 1..=last_depth as i32 {
            self.root_depth = depth;
            let before = roots[0].variation.moves[0];
            for first in 0..wanted {
                // When all are wanted, none need be shown better than the rest.
                let end = if wanted == roots.len() { first + 1 } else { roots.len() };
                self.aspire(&mut roots[first..end], depth);
                if self.stopped {
                    return self.result(&roots[..wanted]);
                }
                roots[..=first].sort_by_key(|root| Reverse(root.variation.score));
            }
            let Pv { moves, score, .. } = &roots[0].variation;
            settled_for = if moves[0] == before { settled_for + 1 } else { 0 };
            let usual: i32 = *usual_score.get_or_insert(score.0);
            usual_score = Some((usual + score.0) / 2);
            let is_done =
                self.is_main && self.has_done_enough(&roots, settled_for, usual - score.0);
            if is_done || depth == last_depth as i32 {
                break;
            }
            if let Some(report) = request.report.filter(|_| self.is_main) {
                report(&self.result(&roots[..wanted]));
            }
        }
        self.result(&roots[..wanted])
    }

    fn root_moves(&mut self) -> Vec<RootMove> {
        let score = self.evaluate(0);
        let corrected = self.corrected(0, score, self.correction(0));
        let root = &mut self.memory.frames[0];
        root.evaluation = if root.node.in_check() { UNEVALUATED } else { corrected };
        self.survey(0);
        let known = self.shared.table.get(self.table_key(0), 0);
        let mut picker = Picker::new(known.map_or(Packed::NONE, |it| it.best), true);
        let bonuses = self.shared.request.bonuses;
        let unsearched = |candidate: ScoredMove| {
            let played: Move = candidate.step().into();
            let bonus = bonuses.iter().find(|it| it.0 == played).map_or(0, |it| it.1);
            let score = RawScore(with_bonus(score, bonus));
            let variation = Pv { moves: vec![played], score, bound: Bound::Exact, depth: 0 };
            RootMove { variation, candidate, bonus, nodes: 0 }
        };
        std::iter::from_fn(|| self.pick(0, &mut picker))
            .filter(|candidate| self.shared.root_moves.contains(&candidate.step()))
            .map(unsearched)
            .collect()
    }

    fn find_mate(&mut self, roots: &mut [RootMove], most_plies: u32) -> bool {
        let usual = std::mem::replace(&mut self.settings, Settings::FULL_WIDTH);
        let found = (1..=most_plies as i32).step_by(2).any(|plies| {
            self.root_depth = plies;
            let short_of_mate = MATE - plies - 1;
            self.search_root(roots, plies, short_of_mate, INFINITE) > short_of_mate
        });
        self.settings = usual;
        found
    }

    /// The score seldom moves far between iterations, and a narrow window cuts more.
    fn aspire(&mut self, roots: &mut [RootMove], depth: i32) {
        let guess = roots[0].variation.score.0;
        let is_narrow =
            depth >= 4 && !is_proven(guess) && self.settings.uses(Technique::Aspiration);
        let mut margin = if is_narrow {
            self.parameters.aspiration + guess * guess / 12_000
        } else {
            2 * INFINITE
        };
        let (mut alpha, mut beta) = (guess - margin, guess + margin);
        // A move that keeps beating the window is good enough to be judged by a shallower search.
        let mut rises = 0;
        loop {
            (alpha, beta) = (alpha.max(-INFINITE), beta.min(INFINITE));
            let score = self.search_root(roots, depth - rises, alpha, beta);
            match Bound::of(score, alpha, beta) {
                _ if self.stopped => return,
                Bound::Exact => return,
                Bound::Upper => (alpha, beta, rises) = (score - margin, (alpha + beta) / 2 + 1, 0),
                Bound::Lower => {
                    (beta, rises) =
                        (score + margin, if is_proven(score) { 0 } else { (rises + 1).min(2) })
                }
            }
            margin += margin / 2;
        }
    }

    /// Brings each move that beats alpha to the front, with its new variation.
    fn search_root(&mut self, roots: &mut [RootMove], depth: i32, alpha: i32, beta: i32) -> i32 {
        let root = &self.memory.frames[0];
        let mut visit = Visit {
            ply: 0,
            depth,
            alpha,
            beta,
            is_principal: true,
            was_principal: true,
            expects_cutoff: false,
            in_check: root.node.in_check(),
            evaluation: root.evaluation,
            correction: 0,
            is_improving: true,
            table_move_is_noisy: false,
            known: None,
        };
        let mut best = -INFINITE;
        self.memory.frames[1..3].iter_mut().for_each(|frame| frame.cutoffs = 0);
        for index in 0..roots.len() {
            let (candidate, nodes_before) = (roots[index].candidate, self.nodes);
            let played = candidate.step();
            self.play(0, played);
            let history = self.memory.history.of(played, &self.memory.frames[0].hints.situation);
            let reduction = self.reduction(&visit, candidate, index as i32, history);
            let bonus = roots[index].bonus;
            let [alpha_before, beta_before] = [visit.alpha, beta].map(|it| with_bonus(it, -bonus));
            let before_bonus =
                Visit { alpha: alpha_before, beta: beta_before.max(alpha_before + 1), ..visit };
            let score = with_bonus(
                self.search_child(&before_bonus, depth - 1, reduction, with_bonus(best, -bonus)),
                bonus,
            );
            roots[index].nodes += self.nodes - nodes_before;
            if self.stopped {
                break;
            }
            best = best.max(score);
            if score > visit.alpha {
                self.extend_line(0, played);
                roots[index].variation = Pv {
                    moves: self.memory.frames[0].line.iter().map(|&step| step.into()).collect(),
                    score: RawScore(score),
                    bound: Bound::of(score, alpha, beta),
                    depth: self.root_depth as u32,
                };
                roots[..=index].rotate_right(1);
                visit.alpha = score;
                if score >= beta {
                    break;
                }
            }
        }
        best
    }

    /// Whether to begin no further iteration. `drop` is how far the score has fallen of late.
    fn has_done_enough(&self, roots: &[RootMove], settled_for: u32, drop: i32) -> bool {
        let (request, best) = (self.shared.request, &roots[0]);
        let mate = best.variation.score.mate_in().filter(|&moves| moves > 0).map(i32::unsigned_abs);
        if request.limits.soft_nodes.is_some_and(|nodes| self.nodes >= nodes)
            || mate.zip(request.limits.mate).is_some_and(|(found, wanted)| found <= wanted)
        {
            return true;
        }
        let Some(clock) = request.limits.clock else { return false };
        if request.monitor.is_pondering() {
            return false;
        }
        let depth = best.variation.depth;
        if (roots.len() == 1 && depth >= 4) || mate.is_some_and(|moves| depth >= 4 * moves + 4) {
            return true;
        }
        // Think longer while rivals take much of the effort, the choice changes, or the score falls.
        let it = &self.parameters;
        let hundredths = |value: i32| f64::from(value) / 100.0;
        let doubt =
            1.0 + hundredths(it.time_doubt) * (0.73 - best.nodes as f64 / self.nodes as f64);
        let unrest = 1.0 + hundredths(it.time_unrest) * (5.0 - f64::from(settled_for.min(7)));
        let worry = 1.0 + hundredths(it.time_worry) * hundredths(drop.clamp(-10, 50));
        let share = clock.share().as_secs_f64() * hundredths(it.time_share);
        self.elapsed().as_secs_f64() >= share * doubt * unrest * worry
    }

    fn result(&self, roots: &[RootMove]) -> SearchResult {
        let shown = |root: &RootMove| {
            let mut variation = root.variation.clone();
            variation.score.0 = with_bonus(variation.score.0, -root.bonus);
            if let (Some(known), None) = (self.shared.root_score, variation.score.mate_in()) {
                (variation.score, variation.bound) = (RawScore(known), Bound::Exact);
            }
            variation
        };
        SearchResult {
            variations: roots.iter().map(shown).collect(),
            nodes: self.all_nodes(),
            deepest_ply: self.deepest_ply,
            elapsed: self.shared.began.elapsed(),
            tablebase_hits: self.shared.tablebase_hits.load(Relaxed),
            table_fullness: self.shared.request.report.map_or(0, |_| self.shared.table.fullness()),
        }
    }
}
