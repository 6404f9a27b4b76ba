//! What makes a puzzle hard, as numbers: how likely people of each rating are to find each move, how
//! much search it takes to see that it is best, and what kind of move it is.

use anyhow::Result;
use itertools::{Itertools, izip};
use shakmaty::{Chess, Move, Position, Role};
use strum::VariantArray;

use super::puzzle::solution;
use crate::base::Monitor;
use crate::chess::motifs::{taken, worth};
use crate::chess::{Line, Motif, after};
use crate::model::inputs::v1::net_gain;
use crate::model::{Condition, Distribution};
use crate::play::chances;
use crate::predict::{Cursor, Model};
use crate::review::Annotator;

/// Each with whether the model thinks.
const SOLVERS: [(u16, bool); 6] =
    [(800, false), (1400, false), (2000, false), (2600, false), (1000, true), (2200, true)];
/// The one by whom the hardest move is told.
const TYPICAL: usize = 1;
const NODES: [u64; 2] = [30, 1200];

/// Any mate solves a puzzle.
fn surprise(position: &Chess, played: Move, prediction: &Distribution) -> f32 {
    let mates = |it: Move| after(position, it).is_checkmate();
    let is_mate = mates(played);
    let solving = izip!(&prediction.moves, &prediction.probabilities)
        .filter(|it| *it.0 == played || (is_mate && mates(*it.0)));
    -libm::log2f(solving.map(|it| it.1).sum::<f32>().clamp(1e-6, 1.0))
}

fn kind_of_move(position: &Chess, played: Move) -> Vec<f32> {
    let (from, to) = (played.from().unwrap_or(played.to()), played.to());
    let advance = (to.rank() as i32 - from.rank() as i32) * position.turn().fold_wb(1, -1);
    let counts =
        [taken(played), net_gain(position, played).clamp(-5, 5), advance, from.distance(to) as i32];
    let flags = [after(position, played).is_check(), played.is_capture(), advance < 0];
    counts.map(|it| it as f32).into_iter().chain(flags.map(f32::from)).collect()
}

/// Of one of the solver's moves.
fn of_move(
    position: &Chess,
    played: Move,
    prediction: &Distribution,
    seen: &[[f32; 2]],
) -> Vec<f32> {
    let others = izip!(&prediction.moves, &prediction.probabilities).filter(|it| *it.0 != played);
    let (&lure, &lure_chance) = others.max_by(|a, b| a.1.total_cmp(b.1)).unwrap_or((&played, &0.0));
    let count = |is_such: &dyn Fn(Move) -> bool| {
        libm::log1pf(prediction.moves.iter().filter(|&&it| is_such(it)).count() as f32)
    };
    let figures = [
        count(&|_| true),
        count(&|it| it.is_capture()),
        count(&|it| after(position, it).is_check()),
        position.is_check().into(),
        prediction.entropy() as f32,
        prediction.thinking_time.map_or(0.0, |it| it.mean_log() as f32),
        prediction
            .outcome
            .map_or(0.0, |[white, _, black]| position.turn().fold_wb(white - black, black - white)),
        lure_chance,
        (lure.to() == played.to()).into(),
        (lure.from() == played.from()).into(),
        after(position, lure).is_check().into(),
        taken(lure) as f32,
    ];
    let role = Role::ALL.map(|it| f32::from(it == played.role()));
    [&kind_of_move(position, played), &figures[..], &role, seen.as_flattened()].concat()
}

/// The line begins with the opponent's move.
pub fn features(model: &Model, line: &Line) -> Result<Vec<f32>> {
    let (moves, monitor) = (line.moves(), Monitor::new());
    let (own, replies): (Vec<_>, Vec<_>) = (0..moves.len()).partition(|ply| ply % 2 == 1);
    let (mut all, mut typical) = (vec![], vec![]);
    let bits = |plies: &[usize], predictions: &[Distribution]| {
        izip!(plies, predictions)
            .map(|(&ply, it)| surprise(line.position_at(ply), moves[ply], it))
            .collect_vec()
    };
    let most = |values: &[f32]| values.iter().copied().fold(0.0, f32::max);
    for (index, (rating, thinks)) in SOLVERS.into_iter().enumerate() {
        let solver = if thinks { model.thinking_if_able() } else { model.unthinking() };
        let mut cursor = Cursor::new(&solver, Condition::new().rating(rating));
        let predictions = cursor.at_plies(line, &own)?;
        let found = bits(&own, &predictions);
        all.extend(
            [found.iter().sum(), most(&found), found[0], most(&found[1..])].map(libm::log1pf),
        );
        all.push(libm::logf(found.iter().sum::<f32>() + 0.01));
        if !thinks {
            // The solver has to foresee the replies too.
            let answers = bits(&replies, &cursor.at_plies(line, &replies)?);
            all.extend([answers[0], answers[1..].iter().sum()].map(libm::log1pf));
        }
        if index == TYPICAL {
            typical = izip!(found, predictions).collect();
        }
    }
    let annotator = Annotator::new(model, 0, &monitor);
    let search = |&ply: &usize| {
        let others = line
            .position_at(ply)
            .legal_moves()
            .into_iter()
            .filter(|&it| it != moves[ply])
            .collect_vec();
        annotator.analyse((line, ply), |search| {
            NODES.map(|nodes| {
                let mut worth = |among: &[Move]| {
                    if among.is_empty() {
                        0.0
                    } else {
                        chances(search.best_of(among, nodes).score) as f32
                    }
                };
                [worth(&moves[ply..=ply]), worth(&others)]
            })
        })
    };
    let seen: Vec<_> = own.iter().map(search).try_collect()?;
    for depth in 0..NODES.len() {
        let leads = seen.iter().map(|it| it[depth][0] - it[depth][1]).collect_vec();
        all.extend([
            leads.iter().copied().fold(100.0, f32::min),
            leads.iter().filter(|&&it| it < 5.0).count() as f32,
        ]);
    }
    let hardest = typical.iter().position_max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or(0);
    for index in [0, hardest, own.len() - 1] {
        all.extend(of_move(
            line.position_at(own[index]),
            moves[own[index]],
            &typical[index].1,
            &seen[index],
        ));
    }
    let (solution, start) = (solution(line), line.position_at(1));
    let material = |side| {
        start.board().iter().filter(|it| it.1.color == side).map(|it| worth(it.1.role)).sum::<i32>()
    };
    let balances = (1..moves.len()).map(|plies| solution.balance(plies)).collect_vec();
    let quiet =
        own.iter().filter(|&&ply| taken(moves[ply]) == 0 && !line.position_at(ply + 1).is_check());
    let counts = [
        own.len().min(8) as i32,
        hardest.min(4) as i32,
        quiet.count().min(4) as i32,
        (own.len() == 1).into(),
        line.position().is_checkmate().into(),
        start.board().occupied().count() as i32,
        start.board().pawns().count() as i32,
        start.board().queens().count() as i32,
        (material(start.turn()) - material(!start.turn())).clamp(-12, 12),
        balances.iter().copied().min().unwrap_or(0).clamp(-12, 0),
        balances[balances.len() - 1].clamp(-12, 12),
        taken(moves[0]),
        (moves[0].to() == moves[1].to()).into(),
    ];
    let motifs = solution.motifs();
    all.extend(counts.map(|it| it as f32));
    all.extend(Motif::VARIANTS.iter().map(|it| f32::from(motifs.contains(it))));
    Ok(all)
}
