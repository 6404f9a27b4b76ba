//! `plywood faults`

use anyhow::Result;

use super::games::GamesFlags;
use super::output::{self, Format};
use crate::Faults;

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    inputs: GamesFlags,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (total, tally) = self.inputs.open()?.faults(&output::monitor("games")?)?;
        output::warn_of_skips(&tally);
        let Faults { games, plies, missed_mates, hung_queens, dragged_games, .. } = total;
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
