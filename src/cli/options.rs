//! Flags that several commands share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::{Condition, Date, Game, Games, Model, Tier, TimeControl};

/// A flag's values: each one's name, meaning and help.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    choices: &'static [(&str, T, &str)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|it| PossibleValue::new(it.0).help(it.2))).try_map(
        |name| choices.iter().find(|it| it.0 == name).map(|it| it.1).context("no such value"),
    )
}

#[derive(clap::Args)]
pub struct GamesFlags {
    /// PGN, CSV, NDJSON or Parquet files (plain, .zst, .gz, .bz2, .zip), folders of them, URLs, lichess:YYYY-MM, lichess:@NAME for their latest 2,000, or - for standard input
    #[arg(required = true, value_name = "GAMES")]
    pub paths: Vec<PathBuf>,
    /// The column of a table that holds a field, as in moves=AN; may be repeated
    #[arg(long, value_name = "FIELD=NAME", value_parser = column)]
    column: Vec<(String, String)>,
    /// Add this to every rating, to bring another site's to Lichess's scale
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = clap::value_parser!(i16).range(-4000..=4000))]
    rating_offset: Option<i16>,
    /// Keep games in which neither player is rated higher
    #[arg(long, value_name = "N")]
    max_rating: Option<u16>,
    /// Keep games from this year, month or day on, as in 2020 or 2020-06-15
    #[arg(long, value_name = "DATE")]
    since: Option<Date>,
    /// Keep games up to the end of this year, month or day
    #[arg(long, value_name = "DATE")]
    until: Option<Date>,
    /// Use the games before the cut of a cut-off archive
    #[arg(long)]
    allow_truncated: bool,
    /// Reconnect when a download is silent for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

pub fn column(text: &str) -> Result<(String, String)> {
    let (field, name) = text.split_once('=').context("write FIELD=NAME, as in moves=AN")?;
    Ok((field.into(), name.into()))
}

impl GamesFlags {
    pub fn open(&self) -> Result<Games> {
        let games = Games::open_all(&self.paths)?
            .rating_offset(self.rating_offset)
            .max_rating(self.max_rating)
            .since(self.since)
            .until(self.until)
            .allow_truncated(self.allow_truncated)
            .timeout(Duration::from_secs(self.timeout.into()));
        self.column
            .iter()
            .try_fold(games, |games, (field, name)| games.column(field, name))
            .context("--column")
    }
}

#[derive(clap::Args)]
pub struct ModelFlag {
    /// A model folder, a checkpoint, or built-in [default: built-in]
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
}

impl ModelFlag {
    pub fn folder(&self) -> Option<&Path> {
        self.model.as_deref()
    }

    pub fn open(&self) -> Result<Model> {
        Ok(self.folder().map_or_else(Model::built_in, Model::open)?)
    }
}

#[derive(clap::Args)]
pub struct ThinkingModelFlags {
    #[command(flatten)]
    model: ModelFlag,
    /// Correct the likeliest moves by short searches: fewer bits, and about ten times as slow
    #[arg(long)]
    think: bool,
}

impl ThinkingModelFlags {
    pub fn open(&self) -> Result<Model> {
        let model = self.model.open()?;
        Ok(if self.think { model.thinking()? } else { model })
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
    pub fn game(&self) -> Result<Game> {
        let start = self.fen.as_deref().map(Game::from_fen).transpose().context("--fen")?;
        let mut game = start.unwrap_or_default();
        game.warnings()
            .iter()
            .for_each(|warning| super::output::note(format_args!("--fen: {warning}")));
        game.play(&self.moves).context("--moves")?;
        Ok(game)
    }
}

#[derive(clap::Args)]
pub struct ClocksFlag {
    /// The seconds that each side has left
    #[arg(long, value_name = "WHITE,BLACK", value_parser = clocks)]
    clocks: Option<[Duration; 2]>,
}

fn clocks(text: &str) -> Result<[Duration; 2]> {
    let seconds = |text: &str| Duration::try_from_secs_f32(text.trim().parse().ok()?).ok();
    let both =
        text.split_once(',').and_then(|(white, black)| Some([seconds(white)?, seconds(black)?]));
    both.context("write White's seconds and Black's, as in 95,12.5")
}

impl ClocksFlag {
    pub fn set_in(&self, game: &mut Game) {
        self.clocks.into_iter().for_each(|[white, black]| game.set_clocks(white, black));
    }
}

pub fn rating(text: &str) -> Result<u16> {
    let rating = text.parse().ok().filter(|rating| (1..=4000).contains(rating));
    rating.context("a rating is a whole number from 1 to 4000")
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
    pub fn condition(&self) -> Condition {
        let players = Condition::new()
            .rating(self.elo)
            .white_rating(self.white_elo)
            .black_rating(self.black_elo);
        self.tier
            .map_or(players.time_control(self.time_control), |tier| Condition::new().tier(tier))
    }
}
