//! `plywood explore`

use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;

use super::options::{ClocksFlag, PlayerFlags, PositionFlags, ThinkingModelFlags};
use super::output::Format;
use crate::{Book, Exploration, ExploredMove, Exploring, Model, Monitor};

/// The table has the best so many moves, and any other that is ever this likely.
const BEST: usize = 6;
const SHOWN: f32 = 0.03;

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    position: PositionFlags,
    #[command(flatten)]
    players: PlayerFlags,
    #[command(flatten)]
    clocks: ClocksFlag,
    /// The model that chooses the replies, such as one fitted to the opponent [default: --model]
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,
    /// A book in plywood's format or Polyglot's [default: built-in]
    #[arg(long, value_name = "FILE")]
    book: Option<PathBuf>,
    /// Nodes for the replies to each move; the leading moves get more
    #[arg(long, value_name = "N", default_value_t = Exploring::NODES, value_parser = clap::value_parser!(u32).range(1..))]
    nodes: u32,
    /// Show every legal move
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    model: ThinkingModelFlags,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut game = self.position.game()?;
        self.clocks.set_in(&mut game);
        let exploration = Exploring::new(&self.model.open()?)
            .condition(self.players.condition())
            .opponent(self.against.map(Model::open).transpose()?.as_ref())
            .book(self.book.map(Book::open).transpose()?.as_ref())
            .nodes(self.nodes)
            .run(&game, &Monitor::new())?;
        let limits =
            self.players.limits_met([exploration.white_elo_used, exploration.black_elo_used]);
        self.format.print(&exploration, || limits + &describe(&exploration, self.all))
    }
}

fn row(it: &ExploredMove) -> String {
    let score =
        it.mate.map_or(format!("{:+.2}", f64::from(it.score) / 100.0), |it| format!("#{it}"));
    let by_rating =
        it.by_rating.iter().step_by(2).map(|it| format!("{:>5.0}%", 100.0 * it)).join("");
    let [best, likeliest] =
        [&it.best_reply, &it.likeliest_reply].map(|it| it.as_deref().unwrap_or_default());
    let mistaken = 100.0 * it.reply_mistake_chance;
    let remark = match (it.is_trap, it.sets_trap) {
        (true, _) if best.is_empty() => "  a trap: it ends the game".into(),
        (true, _) => format!("  a trap: {best} punishes it"),
        (_, true) if best == likeliest => format!("  sets a trap: {mistaken:.0}% go wrong"),
        (_, true) => format!(
            "  sets a trap: {mistaken:.0}% go wrong; {likeliest} is likeliest, and {best} best"
        ),
        _ if !it.is_sound => "  unsound".into(),
        _ => String::new(),
    };
    let line = format!(
        "{:<8}{:>8.1}%{score:>8}{:>7.1}%{by_rating}{:>8}{remark}",
        it.san,
        100.0 * it.practical,
        100.0 * it.probability,
        it.book.map_or(String::new(), |it| it.games.to_string())
    );
    line.trim_end().into()
}

fn describe(exploration: &Exploration, all: bool) -> String {
    let Exploration { moves, ratings, sharpness, game_over, .. } = exploration;
    if let Some(cause) = game_over {
        return format!("the game is over: {cause}");
    }
    let is_shown = |(index, it): &(usize, &ExploredMove)| {
        let is_likely = it.by_rating.iter().chain([&it.probability]).any(|&it| it >= SHOWN);
        all || *index < BEST
            || is_likely
            || it.sets_trap
            || moves.iter().all(|other| other.score <= it.score)
    };
    let ratings = ratings.iter().step_by(2).map(|it| format!("{it:>6}")).join("");
    format!(
        "{:<8}{:>9}{:>8}{:>8}{ratings}{:>8}\n{}\nthe next move is a mistake: White's {:.0}%, Black's {:.0}%",
        "",
        "practical",
        "score",
        "played",
        "book",
        moves.iter().enumerate().filter(is_shown).map(|it| row(it.1)).join("\n"),
        100.0 * sharpness.white,
        100.0 * sharpness.black
    )
}
