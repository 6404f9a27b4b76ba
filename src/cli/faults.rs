//! `plywood faults`

use anyhow::Result;
use rayon::prelude::*;

use super::options::GamesFlags;
use super::output::{self, Format};
use crate::measure::Faults;

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    games: GamesFlags,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut total = Faults::default();
        let tally = self.games.open()?.reader(&output::monitor("games")?).read(|batch| {
            batch
                .par_iter()
                .map(Faults::of)
                .collect::<Vec<_>>()
                .iter()
                .for_each(|game| total.add(game));
            Ok(())
        })?;
        if total.games == 0 {
            return Err(tally.nothing_left("").into());
        }
        output::warn_of_skips(&tally);
        let Faults { games, plies, missed_mates, hung_queens, dragged_games } = total;
        let rate = |count: u64| {
            format!("{count} ({:.2} in 1,000 plies)", 1000.0 * count as f64 / plies as f64)
        };
        self.format.print(&total, || {
            format!(
                "games          {games}, {plies} plies\nmissed mates   {}\nhung queens    {}\ndragged games  {dragged_games}",
                rate(missed_mates),
                rate(hung_queens)
            )
        })
    }
}
