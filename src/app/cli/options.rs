//! Flags that several commands share.

use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use itertools::Itertools;
use strum::{EnumMessage, VariantArray};

use crate::{Condition, Game, Model, Tier, TimeControl};

/// The values of an enum, as words in lower case.
pub fn one_of<T: VariantArray + Display + Copy + Send + Sync>() -> impl TypedValueParser<Value = T>
{
    explained(|_| None)
}

/// The same, with the documentation of each as its help.
pub fn documented<T: VariantArray + EnumMessage + Display + Copy + Send + Sync>()
-> impl TypedValueParser<Value = T> {
    explained(T::get_documentation)
}

fn explained<T: VariantArray + Display + Copy + Send + Sync>(
    help: fn(&T) -> Option<&'static str>,
) -> impl TypedValueParser<Value = T> {
    let word = |value: &T| value.to_string().to_lowercase();
    let values = T::VARIANTS
        .iter()
        .map(|it| PossibleValue::new(word(it)).help(help(it).map(|it| it.trim_end_matches('.'))));
    PossibleValuesParser::new(values).try_map(move |name| {
        T::VARIANTS
            .iter()
            .copied()
            .find(|it| word(it) == name.to_lowercase())
            .context("no such value")
    })
}

pub fn column(text: &str) -> Result<(String, String)> {
    let (field, name) = text.split_once('=').context("write FIELD=NAME, as in moves=AN")?;
    Ok((field.into(), name.into()))
}

#[derive(clap::Args)]
pub struct ModelFlag {
    /// A model folder, a checkpoint, or built-in [default: built-in]
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
}

impl ModelFlag {
    pub fn open(&self) -> Result<Model> {
        Ok(self.model.as_ref().map_or_else(Model::built_in, Model::open)?)
    }
}

#[derive(clap::Args)]
pub struct ThinkingModelFlags {
    #[command(flatten)]
    model: ModelFlag,
    /// Correct the likeliest moves by short searches: fewer bits, and about seven times as slow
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
    #[arg(long, value_parser = one_of::<Tier>(), ignore_case = true, conflicts_with_all = ["elo", "white_elo", "black_elo", "time_control"])]
    tier: Option<Tier>,
}

impl PlayerFlags {
    /// A line for each rating that the model did not take as it was given.
    pub fn limits_met(&self, used: [Option<u16>; 2]) -> String {
        let given = [self.white_elo, self.black_elo].map(|own| own.or(self.elo));
        let pairs = given.into_iter().zip(used).filter_map(|(given, used)| given.zip(used));
        let line = |(given, used)| {
            format!("a rating of {given} counts as {used}, the nearest that the model knows\n")
        };
        pairs.filter(|it| it.0 != it.1).dedup().map(line).collect()
    }

    pub fn condition(&self) -> Condition {
        let players = Condition::new()
            .rating(self.elo)
            .white_rating(self.white_elo)
            .black_rating(self.black_elo);
        self.tier
            .map_or(players.time_control(self.time_control), |tier| Condition::new().tier(tier))
    }
}
