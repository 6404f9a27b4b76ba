//! Flags that several commands share.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use shakmaty::ByColor;

use super::output;
use crate::base::files;
use crate::chess::{GameInfo, Line, Participant, RATINGS, Tier, TimeControl, notation};
use crate::data::pgn::parse_moves;
use crate::data::{Filter, GameReader, Remote, Source};
use crate::model::{Condition, LoadedModel};
use crate::search::Searcher;
use crate::search::eval::{Nnue, NnueWeights};
use crate::search::ordering::Ordering;

/// Refuses, before any work is done, a file that must not or cannot be written.
pub fn check_output<'a>(
    path: &Path,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    overwrite: bool,
) -> Result<()> {
    let inputs = files::expand(&inputs.into_iter().cloned().collect::<Vec<_>>());
    let is_input = inputs.iter().any(|input| files::is_same(input, path));
    ensure!(!is_input, "{}: the output would replace an input", path.display());
    ensure!(!path.is_dir(), "{} is a folder; name a file", path.display());
    // Renaming would put a plain file in place of a device or a pipe.
    ensure!(path.is_file() || !path.exists(), "{} is not a plain file", path.display());
    ensure!(overwrite || !path.exists(), "{} exists; --overwrite replaces it", path.display());
    files::temporary_in(files::folder_of(path)).map(drop)
}

#[derive(clap::Args)]
pub struct GamesFlags {
    /// PGN files (plain, .zst, .gz, .bz2, .zip), folders of them, URLs, lichess:YYYY-MM, or - for standard input
    #[arg(required = true, value_name = "GAMES")]
    pub paths: Vec<PathBuf>,
    /// Use the games before the cut of a cut-off archive
    #[arg(long)]
    allow_truncated: bool,
    /// Reconnect when a download is silent for this long
    #[arg(long, value_name = "SECONDS", default_value_t = Remote::PATIENCE_SECONDS, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

impl GamesFlags {
    pub fn names(&self, folder: &Path) -> bool {
        files::expand(&self.paths).iter().any(|path| files::is_same(path, folder))
    }

    pub fn open(&self, filter: Filter) -> Result<GameReader> {
        let mut sources = Source::find(&self.paths)?;
        for source in &mut sources {
            if let Source::Remote(remote) = source {
                remote.patience = Duration::from_secs(self.timeout.into());
                remote.watcher = Arc::new(output::download_watcher()?);
            }
        }
        Ok(GameReader { sources, filter, allow_truncated: self.allow_truncated, limit: None })
    }
}

#[derive(clap::Args)]
pub struct ModelFlag {
    /// A model folder [default: the built-in model]
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
}

impl ModelFlag {
    pub fn folder(&self) -> Option<&Path> {
        self.model.as_deref()
    }

    pub fn open(&self) -> Result<LoadedModel> {
        LoadedModel::open(self.folder())
    }

    pub fn is(&self, folder: &Path) -> bool {
        self.model.as_ref().is_some_and(|own| files::is_same(own, folder))
    }
}

#[derive(clap::Args)]
pub struct SearcherFlags {
    /// A file from `tune evaluation` [default: the built-in one]
    #[arg(long, value_name = "FILE")]
    evaluation: Option<PathBuf>,
    /// A file from `tune ordering`, or hand-set [default: the built-in one]
    #[arg(long, value_name = "FILE")]
    ordering: Option<PathBuf>,
    /// The size of the transposition table
    #[arg(long, value_name = "MB", default_value_t = 16)]
    hash: usize,
}

impl SearcherFlags {
    pub fn open(&self) -> Result<Searcher> {
        let evaluation = Nnue::new(&NnueWeights::open(self.evaluation.as_deref())?);
        Searcher::new(evaluation.into(), Ordering::open(self.ordering.as_deref())?, self.hash)
    }
}

#[derive(clap::Args)]
pub struct PositionFlags {
    /// Moves played so far, in SAN or long algebraic, with or without numbers
    #[arg(long, default_value = "", hide_default_value = true)]
    moves: String,
    /// The position before those moves [default: the standard start]
    #[arg(long)]
    fen: Option<String>,
}

impl PositionFlags {
    pub fn line(&self) -> Result<Line> {
        let start = self.fen.as_deref().map(notation::parse_fen).transpose().context("--fen")?;
        let start = start.unwrap_or_default();
        let moves = parse_moves(&start, &self.moves).context("--moves")?;
        Ok(Line::new(start, &moves))
    }
}

fn rating(text: &str) -> Result<u16> {
    let rating = text.parse().ok().filter(|rating| RATINGS.contains(rating));
    rating.with_context(|| {
        format!("a rating is a whole number from {} to {}", RATINGS.start(), RATINGS.end())
    })
}

fn tier(text: &str) -> Result<Tier> {
    match text {
        "A" | "a" => Ok(Tier::A),
        "B" | "b" => Ok(Tier::B),
        _ => bail!("the tiers are A and B"),
    }
}

pub fn share(text: &str) -> Result<f64> {
    let share = text.parse()?;
    ensure!((0.0..=1.0).contains(&share), "a share is from 0 to 1");
    Ok(share)
}

pub fn positive(text: &str) -> Result<f64> {
    let number: f64 = text.parse()?;
    ensure!(number > 0.0 && number.is_finite(), "it must be above zero");
    Ok(number)
}

#[derive(clap::Args)]
pub struct PlayerFlags {
    /// Both players' rating [default: unknown, or a fitted model's own]
    #[arg(long, value_name = "N", value_parser = rating)]
    elo: Option<u16>,
    /// White's rating, where it differs
    #[arg(long, value_name = "N", value_parser = rating)]
    white_elo: Option<u16>,
    /// Black's rating, where it differs
    #[arg(long, value_name = "N", value_parser = rating)]
    black_elo: Option<u16>,
    /// Seconds, as in 180+2 [default: a fitted model's own, or 600+0 when a rating is given]
    #[arg(long, value_name = "TIME")]
    time_control: Option<TimeControl>,
    /// Tell the model only the tier
    #[arg(long, value_name = "A|B", value_parser = tier, conflicts_with_all = ["elo", "white_elo", "black_elo", "time_control"])]
    tier: Option<Tier>,
}

impl PlayerFlags {
    pub fn at(&self, elo: u16) -> Self {
        Self { elo: Some(elo), ..*self }
    }

    pub fn info(&self, model: &LoadedModel) -> GameInfo {
        let fitted = model.config.player.as_ref().filter(|_| self.tier.is_none());
        let both = self.elo.or(fitted.and_then(|player| player.rating));
        let ratings = ByColor { white: self.white_elo.or(both), black: self.black_elo.or(both) };
        let rated = ratings.iter().any(Option::is_some);
        GameInfo {
            players: ratings.map(|rating| Participant { rating, ..Participant::default() }),
            time_control: self
                .time_control
                .or(fitted.and_then(|player| player.time_control))
                .or(rated.then_some(TimeControl::RAPID)),
            ..GameInfo::default()
        }
    }

    pub fn condition(&self, model: &LoadedModel) -> Condition {
        match self.tier {
            Some(tier) => Condition::of_tier(Some(tier)),
            None => Condition::of_game(&self.info(model), &model.config.tiers),
        }
    }
}
