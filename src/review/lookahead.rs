//! What a move scores against the replies that a person chooses, over their next few moves.

use anyhow::Result;
use itertools::Itertools;
use shakmaty::{Move, Position};

use super::Annotator;
use crate::chess::{Ending, Line};
use crate::model::Condition;
use crate::play::{Survey, Surveyed, chances};
use crate::predict::Cursor;
use crate::search::RawScore;

/// Of each of their next moves, so many are followed, if they have this probability.
const WIDTHS: [usize; 2] = [3, 2];
const FOLLOWED: f64 = 0.08;
/// The winning chances that a sound move may give away, and the share of them in a poor position.
const ALLOWANCE: f64 = 6.0;
const ALLOWED_SHARE: f64 = 0.25;

/// What a move may cost where the best has these winning chances.
pub fn allowance(best: f64) -> f64 {
    ALLOWANCE.min(ALLOWED_SHARE * best)
}

/// How much there is to lose with these winning chances, up to 1.
pub fn openness(chances: f64) -> f64 {
    (chances * (100.0 - chances) / 2500.0).max(0.01)
}

/// A move, and what follows it. Its figures are for the side that makes it.
pub struct Answered {
    pub played: Move,
    /// Against the best reply.
    pub score: RawScore,
    /// `None` if the move ends the game.
    pub replies: Option<Survey>,
    /// What the opponent is expected to lose after their first reply.
    pub later: f64,
}

impl Answered {
    pub fn objective(&self) -> f64 {
        chances(self.score)
    }

    pub fn after_reply(&self) -> f64 {
        self.objective() + self.replies.as_ref().map_or(0.0, |it| it.expected(|it| it.loss))
    }

    /// Of the moves of a position in which the best has these winning chances.
    pub fn is_sound(&self, best: f64) -> bool {
        self.objective() >= best - allowance(best)
    }

    /// A move that is not sound gains no more than the allowance, so it never comes before the best.
    pub fn practical(&self, best: f64) -> f64 {
        let most = if self.is_sound(best) { 100.0 } else { self.objective() + allowance(best) };
        (self.after_reply() + self.later).min(most)
    }
}

/// Along lines that share their first moves, it reads those once.
pub struct Lookahead<'a> {
    /// Its model chooses the replies.
    replier: &'a Annotator<'a>,
    condition: Condition,
    cursor: Cursor,
}

impl<'a> Lookahead<'a> {
    pub fn new(replier: &'a Annotator<'a>, condition: Condition) -> Self {
        Self { replier, condition, cursor: Cursor::new(&replier.model, condition) }
    }

    /// The move and its first replies, by a search of so many nodes. The line is left as it was.
    pub fn answer(&mut self, line: &mut Line, played: Move, nodes: u64) -> Result<Answered> {
        line.play(played);
        let (score, replies) = match line.claimed_ending() {
            Some(Ending::Checkmate(_)) => (RawScore::MATED, None),
            Some(_) => (RawScore(0), None),
            None => {
                let rating = self.condition.ratings[line.position().turn()];
                let (prediction, at) = (self.cursor.after(line)?, (&*line, line.moves().len()));
                let survey =
                    self.replier.analyse(at, |it| Survey::new(it, &prediction, rating, nodes))?;
                (survey.best().score, Some(survey))
            }
        };
        line.undo();
        Ok(Answered { played, score: score.one_ply_up(), replies, later: 0.0 })
    }

    /// The same, and then the likeliest replies are met with the search's moves, twice over.
    pub fn follow(&mut self, line: &mut Line, played: Move, nodes: u64) -> Result<Answered> {
        self.follow_by(line, played, nodes, &WIDTHS)
    }

    fn follow_by(
        &mut self,
        line: &mut Line,
        played: Move,
        nodes: u64,
        widths: &[usize],
    ) -> Result<Answered> {
        let answered = self.answer(line, played, nodes)?;
        let Some((survey, (&width, rest))) = answered.replies.as_ref().zip(widths.split_first())
        else {
            return Ok(answered);
        };
        let ranked = survey.moves.iter().sorted_by(|a, b| b.probability.total_cmp(&a.probability));
        let likeliest = ranked
            .enumerate()
            .take(width)
            .filter(|(rank, it)| *rank == 0 || it.probability >= FOLLOWED);
        let open = |reply: &Surveyed| openness(chances(reply.variation.score));
        let (mut gained, mut weight) = (0.0, 0.0);
        line.play(played);
        for (_, reply) in likeliest {
            line.play(reply.variation.moves[0]);
            if line.claimed_ending().is_none() {
                let nodes = self.replier.nodes;
                let own = self
                    .replier
                    .analyse((line, line.moves().len()), |it| it.best_of(&[], nodes))?;
                let next = self.follow_by(line, own.moves[0], nodes, rest)?;
                gained += reply.probability * (next.after_reply() + next.later - next.objective());
            }
            weight += reply.probability * open(reply);
            line.undo();
        }
        line.undo();
        // The other replies are taken to go on alike, so far as there is still something to lose.
        let later =
            (gained / weight * survey.expected(open)).min(100.0 - answered.after_reply()).max(0.0);
        Ok(Answered { later, ..answered })
    }
}
