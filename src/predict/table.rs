//! A prediction for each row of a table.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use derive_setters::Setters;
use indexmap::IndexMap;
use itertools::{Itertools, izip};

use super::{Cursor, Model, Prediction};
use crate::base::{Error, ErrorKind, Mark, Monitor, OrKind, OutputFile};
use crate::chess::{Game, Side};
use crate::data::{
    Addition, Cell, CellType, Decoding, Extension, Places, PositionColumns, PositionRow, Record,
    RowCounts, Source, TableFormat,
};
use crate::model::Condition;

const MARK: Mark = Mark::Columns(&["top_move", "top_san", "top_probability", "probabilities"]);
/// Of the columns that are added. The rest are text.
const TYPES: [(&str, CellType); 8] = [
    ("top_probability", CellType::Double),
    ("win", CellType::Double),
    ("draw", CellType::Double),
    ("loss", CellType::Double),
    ("move_probability", CellType::Double),
    ("white_elo_used", CellType::Integer),
    ("black_elo_used", CellType::Integer),
    ("expected_seconds", CellType::Double),
];

/// Adds a model's prediction to each row of a table of positions, on all cores and in flat memory.
///
/// ```
/// use plywood::{Model, Monitor, Predicting};
///
/// let (predicting, mut table) = (Predicting::new(&Model::built_in()?), vec![]);
/// let predicted = predicting.write("datasets/bench.epd", &mut table, &Monitor::new())?;
/// assert!(predicted.rows == 40 && table.starts_with(b"fen,"));
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, Setters)]
#[setters(into)]
pub struct Predicting {
    #[setters(skip)]
    model: Model,
    /// What the model is told where a row says nothing.
    condition: Condition,
    #[setters(skip)]
    columns: PositionColumns,
    #[setters(skip)]
    decoding: Decoding,
    /// By default it follows the file's name. Without a file it is CSV, or NDJSON for NDJSON.
    format: Option<TableFormat>,
    /// List only so many of the likeliest moves.
    top: Option<usize>,
    /// Let [`save`](Self::save) replace a file.
    overwrite: bool,
}

/// A row that has been read.
struct Case {
    game: Game,
    condition: Condition,
    played: String,
    is_turn_guessed: bool,
}

struct Found {
    prediction: Prediction,
    /// Of the row's own moves, if it has any.
    probability: Option<f32>,
    is_turn_guessed: bool,
}

impl Case {
    fn found(self, prediction: Prediction) -> Result<Found> {
        let mut probability = None;
        let words = self.played.split_whitespace().filter(|word| !word.ends_with('.'));
        let played: Vec<_> = words.map(|word| self.game.parse_move(word)).try_collect()?;
        for uci in played.into_iter().map(|it| it.uci).unique() {
            let own = prediction.moves.iter().filter(|it| it.uci == uci).map(|it| it.probability);
            *probability.get_or_insert(0.0) += own.sum::<f32>();
        }
        Ok(Found { prediction, probability, is_turn_guessed: self.is_turn_guessed })
    }
}

impl Predicting {
    /// It lists every legal move.
    pub fn new(model: &Model) -> Self {
        let (condition, columns, decoding) = Default::default();
        Self {
            model: model.clone(),
            condition,
            columns,
            decoding,
            format: None,
            top: None,
            overwrite: false,
        }
    }

    /// Names the column that holds a field, such as `fen`, `moves`, `move` or `elo`.
    pub fn column(mut self, field: &str, column: &str) -> Result<Self, Error> {
        self.columns.name(field, column).or_kind(ErrorKind::InvalidInput).map(|()| self)
    }

    /// As [`Games::encoding`](crate::Games::encoding).
    pub fn encoding<'a>(self, label: impl Into<Option<&'a str>>) -> Result<Self, Error> {
        let decoding = Decoding::named(label.into()).or_kind(ErrorKind::InvalidInput)?;
        Ok(Self { decoding, ..self })
    }

    /// `positions` is a file of CSV, JSON, Parquet or EPD, or `-`. The monitor hears how many rows are
    /// done, and of the first bad ones.
    pub fn write(
        &self,
        positions: impl AsRef<Path>,
        out: &mut dyn Write,
        monitor: &Monitor,
    ) -> Result<RowCounts, Error> {
        self.condition.checked()?;
        self.predict_table(positions.as_ref(), out, monitor).or_kind(ErrorKind::InvalidInput)
    }

    /// The same into a file, which appears only once it is whole.
    pub fn save(
        &self,
        positions: impl AsRef<Path>,
        out: impl AsRef<Path>,
        monitor: &Monitor,
    ) -> Result<RowCounts, Error> {
        let (positions, out) = (PathBuf::from(positions.as_ref()), out.as_ref());
        let save = || -> Result<_> {
            let format = self.format.map_or_else(|| TableFormat::of_file(out), Ok)?;
            let sources = Source::find(std::slice::from_ref(&positions))?;
            let inputs =
                sources.iter().filter_map(Source::path).chain(self.model.paths()).collect_vec();
            let mut file = OutputFile::create((out, MARK), &inputs, self.overwrite)?;
            let predicted = self.clone().format(format).write(&positions, &mut file, monitor)?;
            file.finish().map(|()| predicted)
        };
        save().or_kind(ErrorKind::InvalidInput)
    }

    fn case(&self, row: PositionRow) -> Case {
        let PositionRow {
            game,
            is_turn_guessed,
            played,
            mut ratings,
            side_ratings,
            time_control,
            tier,
        } = row;
        let own = ratings[0];
        if game.turn() == Side::Black {
            ratings.reverse();
        }
        let [white, black] = [0, 1].map(|side| side_ratings[side].or(ratings[side]).or(own));
        let given =
            Condition::new().white_rating(white).black_rating(black).time_control(time_control);
        let given = tier.map_or(given, |tier| given.tier(tier));
        Case {
            condition: game.condition_given(given).or(self.condition),
            game,
            played,
            is_turn_guessed,
        }
    }

    /// The outer error is the device's.
    fn predict(
        &self,
        cursor: &mut Cursor,
        rows: Vec<Result<PositionRow>>,
    ) -> Result<Vec<Result<Found>>, Error> {
        let cases: Vec<_> = rows.into_iter().map(|row| row.map(|row| self.case(row))).collect();
        let games: Vec<_> = cases.iter().flatten().map(|it| (&it.game, it.condition)).collect();
        let mut predictions = cursor.predict_each(&games)?.into_iter();
        let found = |case: Result<Case>| {
            case?.found(predictions.next().context("each case is predicted")??)
        };
        Ok(cases.into_iter().map(found).collect())
    }

    fn added(
        &self,
        places: &Places,
        found: &Result<Found>,
        is_json: bool,
    ) -> Vec<(&'static str, Cell)> {
        let prediction = found.as_ref().ok().map(|it| &it.prediction);
        let (top, outcome) =
            (prediction.and_then(|it| it.moves.first()), prediction.and_then(|it| it.outcome));
        let listed = prediction.map_or(Cell::Null, |prediction| {
            let moves = prediction.moves.iter().take(self.top.unwrap_or(usize::MAX));
            match is_json {
                true => {
                    Cell::of(moves.map(|it| (&it.uci, it.probability)).collect::<IndexMap<_, _>>())
                }
                false => {
                    Cell::Text(moves.map(|it| format!("{}:{:?}", it.uci, it.probability)).join(" "))
                }
            }
        });
        let mut cells = vec![
            ("top_move", Cell::of(top.map(|it| &it.uci))),
            ("top_san", Cell::of(top.map(|it| &it.san))),
            ("top_probability", Cell::of(top.map(|it| it.probability))),
            ("win", Cell::of(outcome.map(|it| it.win))),
            ("draw", Cell::of(outcome.map(|it| it.draw))),
            ("loss", Cell::of(outcome.map(|it| it.loss))),
        ];
        let own = found.as_ref().ok().and_then(|it| it.probability);
        cells.extend(places.has_move().then(|| ("move_probability", Cell::of(own))));
        cells.extend([
            ("probabilities", listed),
            ("error", Cell::of(found.as_ref().err().map(|error| format!("{error:#}")))),
            ("white_elo_used", Cell::of(prediction.and_then(|it| it.white_elo_used))),
            ("black_elo_used", Cell::of(prediction.and_then(|it| it.black_elo_used))),
            (
                "expected_seconds",
                Cell::of(prediction.and_then(|it| it.thinking_time).map(|it| it.quantile(0.5))),
            ),
        ]);
        cells
    }

    fn predict_table(
        &self,
        positions: &Path,
        out: &mut dyn Write,
        monitor: &Monitor,
    ) -> Result<RowCounts> {
        let Self { columns, decoding, format, .. } = self;
        let rows_at_once = self.model.games_at_once();
        let extension = Extension {
            columns,
            decoding: *decoding,
            format: *format,
            types: &TYPES,
            rows_at_once,
        };
        let add = |cursor: &mut Cursor, rows: &[(&Record, &Places)], is_json| {
            let found = self.predict(
                cursor,
                rows.iter().map(|(record, places)| places.row(record)).collect(),
            )?;
            let addition = |((_, places), found): (&(_, &Places), Result<Found>)| Addition {
                cells: Some(self.added(places, &found, is_json)),
                is_turn_guessed: found.as_ref().is_ok_and(|it| it.is_turn_guessed),
                fault: found.err(),
            };
            Ok(izip!(rows, found).map(addition).collect())
        };
        let (sources, cursor) =
            (Source::find(&[positions.into()])?, || Cursor::new(&self.model, Condition::new()));
        let predicted = extension.run((&sources, out), monitor, cursor, add)?;
        ensure!(
            predicted.rows > predicted.bad_rows,
            "{}: no row has a position that can be read",
            positions.display()
        );
        Ok(predicted)
    }
}
