//! Positions to learn from, each with a target that mixes later search scores and the result.

use shakmaty::{Bitboard, Board, ByColor, ByRole, Chess, Color, Position};

use super::sigmoid;
use crate::chess::{GameRecord, GameResult, Line, Termination};
use crate::search::eval::CENTIPAWNS_PER_LOGIT;
use crate::search::{Limits, Request, Score, Searcher};

/// How much of each target is the next ply's. People's games get a longer view, since their
/// positions are hardly searched.
const REAL_LAMBDA: f32 = 0.94;
const SELF_PLAY_LAMBDA: f32 = 0.86;
/// Self-play ends after a few plies at such a lead.
const DECISIVE: i32 = 900;
const DECISIVE_PLIES: usize = 4;
const MOST_SELF_PLAY_PLIES: usize = 240;
/// Such scores come from rules, and not from the network.
const UNLEARNED: i32 = 2000;
const LEVEL: i32 = 25;

#[derive(Clone, Copy)]
pub struct Sample {
    /// White's pieces, then the three bits of each piece's role.
    planes: [u64; 4],
    pub mover: Color,
    /// The mover's expected score.
    pub target: f32,
}

impl Sample {
    pub fn new(position: &Chess, target: f32) -> Self {
        let board = position.board();
        let planes = [
            board.white(),
            board.pawns() | board.bishops() | board.queens(),
            board.knights() | board.bishops() | board.kings(),
            board.rooks() | board.queens() | board.kings(),
        ];
        Self { planes: planes.map(|plane| plane.0), mover: position.turn(), target }
    }

    #[inline]
    pub fn board(&self) -> Board {
        let [white, one, two, four] = self.planes.map(Bitboard);
        let roles = ByRole {
            pawn: one & !two & !four,
            knight: two & !one & !four,
            bishop: one & two,
            rook: four & !one & !two,
            queen: one & four,
            king: two & four,
        };
        let colors = ByColor { white, black: (one | two | four) & !white };
        Board::try_from_bitboards(roles, colors).unwrap_or_default()
    }
}

struct Verdict {
    ply: usize,
    score: Score,
    /// The search evaluates only such positions.
    is_quiet: bool,
}

/// Temporal difference, from the end backward. Without a result the last score stands for it.
fn samples(
    line: &Line,
    verdicts: &[Verdict],
    result: Option<GameResult>,
    lambda: f32,
) -> Vec<Sample> {
    let mut later = result.map(|result| 1.0 - result.index_for(Color::White) as f32 / 2.0);
    let mut samples = vec![];
    for &Verdict { ply, score, is_quiet } in verdicts.iter().rev() {
        let position = line.position_at(ply);
        let turned = |share: f32| position.turn().fold_wb(share, 1.0 - share);
        let own = turned(sigmoid(score.0 as f32 / CENTIPAWNS_PER_LOGIT));
        let target = own + lambda * (later.unwrap_or(own) - own);
        later = Some(target);
        if is_quiet && score.0.abs() < UNLEARNED && !position.is_check() {
            samples.push(Sample::new(position, turned(target)));
        }
    }
    samples
}

pub fn of_real_game(game: &GameRecord, searcher: &mut Searcher) -> Vec<Sample> {
    let mut line = Line::new(game.start(), &[]);
    let mut verdicts = vec![];
    for (ply, &played) in game.moves.iter().enumerate() {
        let (score, is_quiet) = searcher.settle(&line);
        // The first plies are the same few positions over and over.
        verdicts.push(Verdict { ply, score, is_quiet: is_quiet && ply >= 6 });
        line.play(played);
    }
    let is_earned = matches!(game.info.termination, Termination::Normal | Termination::Unknown);
    samples(&line, &verdicts, game.info.result.filter(|_| is_earned), REAL_LAMBDA)
}

pub struct SelfPlay {
    pub samples: Vec<Sample>,
    /// Plies with a score near zero.
    pub level_plies: usize,
    pub is_drawn: bool,
}

pub fn of_self_play(mut line: Line, nodes: u64, searcher: &mut Searcher) -> SelfPlay {
    let limits = Limits { soft_nodes: Some(nodes), nodes: Some(20 * nodes), ..Limits::default() };
    let mut verdicts: Vec<Verdict> = vec![];
    let result = loop {
        let ply = line.moves().len();
        if let Some(ending) = line.ending() {
            break Some(ending.result());
        }
        if line.occurrences_at(ply) >= 2 || line.position().halfmoves() >= 60 {
            break Some(GameResult::Draw);
        }
        let lopsided = verdicts.iter().rev().take_while(|last| last.score.0.abs() >= DECISIVE);
        if lopsided.count() >= DECISIVE_PLIES || verdicts.len() >= MOST_SELF_PLAY_PLIES {
            break None;
        }
        let findings = searcher.search(&Request::new(&line, limits));
        let Some(best) = findings.variations.first() else { break None };
        let played = best.moves[0];
        let is_quiet = !played.is_capture() && !played.is_promotion();
        verdicts.push(Verdict { ply, score: best.score, is_quiet });
        line.play(played);
    };
    SelfPlay {
        samples: samples(&line, &verdicts, result, SELF_PLAY_LAMBDA),
        level_plies: verdicts.iter().filter(|verdict| verdict.score.0.abs() <= LEVEL).count(),
        is_drawn: result == Some(GameResult::Draw),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{random_line, seeded};

    proptest! {
        #![proptest_config(seeded(50))]

        #[test]
        fn a_sample_keeps_its_board(seed: u64, plies in 0..200usize) {
            let line = random_line(seed, plies);
            prop_assert_eq!(&Sample::new(line.position(), 0.5).board(), line.position().board());
        }
    }

    #[test]
    fn a_result_fades_toward_the_start_and_is_the_movers() {
        let verdicts = [0, 1].map(|ply| Verdict { ply, score: Score(0), is_quiet: true });
        let targets = |result| -> Vec<f32> {
            let samples = samples(&random_line(0, 2), &verdicts, result, 0.5);
            samples.iter().rev().map(|sample| sample.target).collect()
        };
        assert_eq!(targets(Some(GameResult::WhiteWins)), [0.625, 0.25]);
        assert_eq!(targets(None), [0.5, 0.5]);
    }
}
