//! Playing for the replies that people really choose.

use std::time::Duration;

use anyhow::Result;
use shakmaty::Move;

use super::{Analyst, Prior, Survey, chances};
use crate::search::{Clock, Limits, Request, Score};

const CANDIDATES: usize = 8;
/// With fewer nodes for the move, the search has them all. More than the most would show nothing new.
const NODES: [u64; 2] = [10_000, 400_000];
/// For a search that only a depth limits.
const USUAL_NODES: u64 = 50_000;
/// On a slow machine.
const NODE_TIME: Duration = Duration::from_micros(1);
/// From here on, the plain way wins.
const WON: Score = Score(400);
const MOST_BONUS: i32 = 300;

fn budget(limits: &Limits) -> u64 {
    let time = limits.move_time.into_iter().chain(limits.clock.map(Clock::share)).min();
    let by_time = time.map(|time| time.div_duration_f64(NODE_TIME) as u64);
    limits.nodes.into_iter().chain(by_time).min().unwrap_or(USUAL_NODES).min(NODES[1])
}

fn gift(score: Score, replies: &Survey) -> i32 {
    let practical = chances(score) + replies.expected(|it| it.loss);
    (0..MOST_BONUS).find(|bonus| chances(Score(score.0 + bonus)) >= practical).unwrap_or(MOST_BONUS)
}

/// For the best few moves, the centipawns that the opponent is expected to give back with the reply;
/// and the nodes that it took to find out.
pub fn gifts(
    analyst: &mut Analyst,
    prior: &mut Prior,
    request: &Request,
    opponent: Option<u16>,
) -> Result<(Vec<(Move, i32)>, u64)> {
    let (nodes, allowed) = (budget(&request.limits), request.moves());
    let (mut spent, mut gifts) = (0, vec![]);
    if nodes < NODES[0] || allowed.len() == 1 {
        return Ok((gifts, spent));
    }
    let mut analysis = analyst.begin(*request);
    let leaders = analysis.leaders(CANDIDATES, nodes / 12);
    spent += analysis.nodes();
    let (is_open, mut line) = (leaders[0].score < WON, request.line.clone());
    for leader in leaders.iter().filter(|it| is_open && it.score.mate_in().is_none()) {
        if spent > nodes * 2 / 3 || request.monitor.is_cancelled() {
            break;
        }
        line.play(leader.moves[0]);
        if line.claimed_ending().is_none() {
            let reply = Request { line: &line, among: &[], ..*request };
            let prediction = prior.predict(&reply, opponent, None)?;
            let mut analysis = analyst.begin(reply);
            let replies = Survey::new(&mut analysis, prediction, opponent, nodes / 24);
            spent += analysis.nodes();
            gifts.push((leader.moves[0], gift(leader.score, &replies)));
        }
        line.undo();
    }
    Ok((gifts, spent))
}
