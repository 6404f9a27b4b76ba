//! The search's columns of the table of plies.

use anyhow::Result;
use shakmaty::Position;

use super::Reviewing;
use super::judgement::Judgement;
use crate::chess::Line;
use crate::chess::notation::san;
use crate::model::{Condition, Distribution};
use crate::play::{BLUNDER, Survey, centipawns};
use crate::predict::measure::{Quality, Scoring};
use crate::search::{Request, ShortSearch, StopRules};

/// In pawns.
const MATE: f32 = 100.0;

/// One search, which does not know the move played. A second look at bad moves alone would take back
/// some of their loss and none of the expected one, and the two could not be compared.
fn judge(
    (line, ply): (&Line, usize),
    condition: &Condition,
    people: &Distribution,
    nodes: u32,
) -> Result<Quality> {
    let (position, recent) = (line.position_at(ply), line.for_search(ply));
    let (request, rating) =
        (Request::new(&recent, StopRules::default()), condition.ratings[position.turn()]);
    let survey =
        ShortSearch::run(request, |search| Survey::new(search, people, rating, nodes.into()))?;
    let judgement = Judgement::of_survey(&survey, line.moves()[ply]);
    let pawns = match judgement.played.score {
        score if score.mate_in().is_some() => MATE * score.0.signum() as f32,
        score => (centipawns(score) as f32 / 100.0).clamp(-MATE, MATE),
    };
    Ok(Quality {
        eval: position.turn().fold_wb(pawns, 0.0 - pawns),
        best: san(position, judgement.best.moves[0]),
        chances_lost: judgement.loss() as f32,
        expected_chances_lost: survey.expected(|it| it.loss) as f32,
        blunder_chance: survey.chance_of_losing(BLUNDER) as f32,
        verdict: judgement.verdict().map(|it| it.0),
    })
}

impl Scoring {
    /// What suits a [`search`](Self::search) of many games.
    pub const NODES: u32 = Reviewing::NODES;

    /// Give each row its [`Quality`], by a search of so many nodes. Zero leaves the search out.
    ///
    /// ```
    /// use plywood::{Games, Model, Monitor, Scoring};
    ///
    /// let scoring = Scoring::new(&Model::built_in()?).keep_plies(true).search(Scoring::NODES);
    /// let plies = scoring.run(&Games::from_pgn("1. e4 e5 2. Ba6 *"), &Monitor::new())?.plies;
    /// assert_eq!(plies[2].quality.as_ref().unwrap().verdict, Some("Blunder"));
    /// # Ok::<(), plywood::Error>(())
    /// ```
    #[must_use]
    pub fn search(mut self, nodes: u32) -> Self {
        self.search = (nodes > 0).then_some((judge, nodes));
        self
    }
}
