//! Adapting a model to one player.

use std::path::{Path, PathBuf};

use anyhow::Result;
use derive_setters::Setters;

use super::fit::fit;
use super::player_games::PlayerGames;
use super::{FitReport, holds_run};
use crate::base::{Error, ErrorKind, Monitor, OrKind, files, require};
use crate::data::{Games, Tally};
use crate::model::Storage;
use crate::predict::{Model, holds_model, require_own_model};

/// What [`Fitting`] has made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fitted {
    /// Unless told otherwise, it predicts and plays at the player's own rating and time control.
    pub model: Model,
    /// How much it gained.
    pub report: FitReport,
    /// What became of the games that were read.
    pub tally: Tally,
}

/// Adapts a model to one player's own moves, on all cores. It needs five of their games.
///
/// ```
/// use plywood::{Fitting, Games, Model, Monitor};
///
/// let pgn: String = (1..=5).map(|day| format!("[White \"Ann\"][Date \"2024.01.0{day}\"] 1. a4 *\n")).collect();
/// let fitted = Fitting::new(&Model::built_in()?, "Ann").run(&Games::from_pgn(pgn), &Monitor::new())?;
/// assert!(fitted.report.bits_after < fitted.report.bits_before);
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, Setters)]
pub struct Fitting {
    #[setters(skip)]
    base: Model,
    #[setters(skip)]
    player: String,
    /// Seeds the order of the games.
    seed: u64,
    /// Also save the model in this folder.
    #[setters(into, strip_option)]
    out: Option<PathBuf>,
    /// Replace a model in that folder.
    overwrite: bool,
}

impl Fitting {
    /// The player's name is matched in any case. [`Games::player`] adds their other accounts. The new
    /// model keeps the base's correction and calibration.
    pub fn new(base: &Model, player: impl Into<String>) -> Self {
        Self { base: base.clone(), player: player.into(), seed: 0, out: None, overwrite: false }
    }

    /// The monitor hears of each pass.
    pub fn run(&self, games: &Games, monitor: &Monitor) -> Result<Fitted, Error> {
        self.fit(games, monitor).or_kind(ErrorKind::Other)
    }

    fn check_out(&self, out: &Path) -> Result<()> {
        let is_base = self.base.folder.as_ref().is_some_and(|base| files::is_same(base, out));
        let folder = out.display();
        require!(!is_base, InvalidInput, "{folder}: --model and --out must differ");
        require_own_model(out)?;
        require!(
            self.overwrite || !holds_model(out),
            AlreadyExists,
            "{folder} holds a model; --overwrite replaces it"
        );
        require!(
            !holds_run(out)?,
            AlreadyExists,
            "{folder} holds a training run; choose another --out"
        );
        Ok(())
    }

    fn fit(&self, games: &Games, monitor: &Monitor) -> Result<Fitted> {
        let out = self.out.as_deref();
        out.map(|out| self.check_out(out)).transpose()?;
        let mut games = games.clone();
        games.filter.players.insert(0, self.player.clone());
        let player = PlayerGames::read(&games, monitor)?;
        let _lock = out.map(files::lock).transpose()?;
        // Another run may have filled the folder while the games were read.
        out.map(|out| self.check_out(out)).transpose()?;
        let (model, report) = fit(&self.base, &player, self.seed, monitor)?;
        let model = Model { folder: out.map(Into::into), ..model };
        out.map(|out| model.write(out, Storage::F32)).transpose()?;
        Ok(Fitted { model, report, tally: player.tally })
    }
}
