//! Making puzzles from games, and rating a table of them.

use std::io::Write;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use anyhow::{Result, ensure};
use derive_setters::Setters;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::finder::Finder;
use super::table::{hold_if_piped, holds_puzzles};
use super::{Puzzle, write};
use crate::base::{Error, ErrorKind, Mark, Monitor, OrKind, OutputFile, Progress, require};
use crate::chess::Motif;
use crate::data::{
    Addition, Cell, CellType, Extension, Filter, Games, Places, PositionColumns, Record, RowCounts,
    Source, TableFormat, Tally,
};
use crate::model::Condition;
use crate::play::Preferences;
use crate::predict::Model;
use crate::review::{Annotator, Numbered, Reviewing, Selection, Span, study};

const TABLE_MARK: Mark = Mark::Columns(&["difficulty", "motifs"]);
/// Puzzles. Games have fewer on average.
const RICH_GAME: usize = 2;

/// What [`Puzzling`] has found in games.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Puzzles {
    /// In the order of their games, each position once.
    pub puzzles: Vec<Puzzle>,
    /// Those that were searched.
    pub games: usize,
    /// When they were played, and how many earlier ones were left out.
    #[serde(flatten)]
    pub span: Span,
    /// What became of the games that were read.
    #[serde(flatten)]
    pub tally: Tally,
    /// Where the puzzles were written.
    #[serde(skip)]
    pub files: Vec<PathBuf>,
}

impl Puzzles {
    /// In the columns of Lichess's own table.
    pub fn to_csv(&self) -> Result<String, Error> {
        write::csv(&self.puzzles).or_kind(ErrorKind::Other)
    }
}

/// Finds the positions of games in which one move clearly wins or saves, or rates a table of puzzles.
///
/// ```
/// use plywood::{Games, Model, Monitor, Motif, Puzzling};
///
/// let games = Games::from_pgn("1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. d3 Nxh5 0-1");
/// let found = Puzzling::new(&Model::built_in()?).motifs([Motif::MateIn1]).run(&games, &Monitor::new())?;
/// assert_eq!((&*found.puzzles[0].solution, found.puzzles[0].was_found), ("4. Qxf7#", Some(false)));
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, Setters)]
pub struct Puzzling {
    /// It chooses the replies.
    #[setters(skip)]
    model: Model,
    /// For the search that confirms each of the solver's moves.
    nodes: u32,
    /// Of those who reply, in place of the games' own.
    #[setters(into)]
    rating: Option<u16>,
    /// Only puzzles of this difficulty.
    #[setters(into)]
    difficulty: Option<RangeInclusive<u16>>,
    /// Only puzzles with one of these. By default any, or none.
    #[setters(into)]
    motifs: Vec<Motif>,
    #[setters(skip)]
    out: Option<PathBuf>,
    /// Let that file be replaced.
    overwrite: bool,
}

impl Puzzling {
    /// For each of the solver's moves.
    pub const NODES: u32 = 120_000;

    /// For all puzzles, into no file.
    pub fn new(model: &Model) -> Self {
        let (model, nodes) = (model.clone(), Self::NODES);
        Self {
            model,
            nodes,
            rating: None,
            difficulty: None,
            motifs: vec![],
            out: None,
            overwrite: false,
        }
    }

    /// Puzzles from games go into a `.csv` or a `.pgn` file. A study takes 64, so more go on in
    /// `NAME-2.pgn` and so on. A table goes into `.csv`, `.tsv`, `.ndjson` or `.parquet`.
    #[must_use]
    pub fn out(self, path: Option<&Path>) -> Self {
        Self { out: path.map(Into::into), ..self }
    }

    /// Whether this input is a table of puzzles, for [`rate`](Self::rate). A pipe is read now, and kept.
    pub fn is_table(input: &mut Games) -> Result<bool, Error> {
        input.sources.iter_mut().try_for_each(hold_if_piped).or_kind(ErrorKind::Other)?;
        let (tables, others): (Vec<_>, Vec<_>) =
            input.sources.iter().partition(|it| holds_puzzles(it, input));
        if let Some((table, other)) = tables.first().zip(others.first()) {
            let (table, other) = (table.name(), other.name());
            let message = format!("{table} holds puzzles and {other} does not; give them apart");
            return Err(ErrorKind::InvalidInput.because(message));
        }
        Ok(!tables.is_empty())
    }

    fn create(&self, input: &Games, output: (&Path, Mark)) -> Result<OutputFile> {
        let piped = input.paths.iter().filter(|it| it.as_os_str() == "-").cloned().collect();
        OutputFile::create(
            output,
            &[input.files(), self.model.paths(), piped].concat(),
            self.overwrite,
        )
    }

    fn is_wanted(&self, puzzle: &Puzzle) -> bool {
        self.difficulty.as_ref().is_none_or(|it| it.contains(&puzzle.difficulty))
            && (self.motifs.is_empty() || self.motifs.iter().any(|it| puzzle.motifs.contains(it)))
    }

    /// From the moves of the games' [`player`](Games::player), or of both sides, on all cores. The games
    /// are chosen as [`Reviewing`] chooses them. The monitor hears how many there are, and how many are done.
    pub fn run(&self, games: &Games, monitor: &Monitor) -> Result<Puzzles, Error> {
        self.find(games, monitor).or_kind(ErrorKind::Other)
    }

    fn find(&self, input: &Games, monitor: &Monitor) -> Result<Puzzles> {
        Condition::new().rating(self.rating).checked()?;
        let ending =
            |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let out = self.out.as_deref().map(|path| (path, ending(path) == "pgn"));
        if let Some((path, false)) = out {
            require!(
                ending(path) == "csv",
                InvalidInput,
                "{}: name it .csv or .pgn",
                path.display()
            );
        }
        let create = |(path, is_pgn): (&Path, bool)| {
            self.create(input, (path, if is_pgn { study::MARK } else { write::CSV_MARK }))
        };
        let first = out.map(create).transpose()?;
        let Selection { games, filter, tally } =
            Selection::read(input, Reviewing::LATEST_GAMES, monitor)?;
        // A file that is in the way is better refused before the search than after it.
        if let Some((path, true)) = out {
            for later in study::paths(path, RICH_GAME * games.len()).iter().skip(1) {
                later.exists().then(|| create((later, true))).transpose()?;
            }
        }
        let (annotator, done) =
            (&Annotator::new(&self.model, self.nodes, monitor), AtomicU64::new(0));
        monitor.report(Progress::Total(games.len() as u64));
        let search = |game: &Numbered| {
            let (record, side) = (&game.record, filter.side(&game.record.info));
            let mut condition = Condition::of_game(record).rating(self.rating);
            let either =
                condition.ratings.white.or(condition.ratings.black).or(Some(Preferences::ELO));
            condition.ratings = condition.ratings.map(|it| it.or(either));
            let plies = (0..=record.moves.len())
                .filter(|&ply| side.is_none_or(|it| it == record.mover(ply)));
            let found = Finder { annotator, condition }.puzzles(game, plies);
            monitor.report(Progress::Done(done.fetch_add(1, Relaxed) + 1));
            found
        };
        let found: Vec<_> = games.par_iter().with_max_len(1).map(search).collect::<Result<_>>()?;
        let wanted = found.into_iter().flatten().filter(|it| self.is_wanted(it));
        let puzzles = wanted.unique_by(|it| it.line.hash_at(1)).collect_vec();
        let mut files = vec![];
        if let Some(((path, is_pgn), first)) = out.zip(first) {
            let texts = if is_pgn {
                study::studies(&write::chapters(&puzzles))
            } else {
                vec![write::csv(&puzzles)?]
            };
            files = study::paths(path, texts.len() * study::CHAPTERS);
            let others: Vec<_> =
                files[1..].iter().map(|path| create((path, is_pgn))).try_collect()?;
            [first]
                .into_iter()
                .chain(others)
                .zip(&texts)
                .try_for_each(|(file, text)| file.finish_with(text))?;
        }
        Ok(Puzzles {
            puzzles,
            games: games.len(),
            span: Span::of(games.iter(), &tally),
            tally,
            files,
        })
    }

    /// Writes a table of puzzles back with the columns `difficulty` and `motifs`, on all cores and in flat
    /// memory. Of each row it reads only the FEN and the moves. Without a file for [`out`](Self::out), it
    /// goes to `otherwise` in this format, or else as CSV, or as NDJSON if it was that.
    pub fn rate(
        &self,
        table: &Games,
        otherwise: (&mut dyn Write, Option<TableFormat>),
        monitor: &Monitor,
    ) -> Result<RowCounts, Error> {
        let rate = || match &self.out {
            Some(path) => {
                let format = TableFormat::of_file(path)?;
                let mut file = self.create(table, (path, TABLE_MARK))?;
                let counts = self.extend(table, (&mut file, Some(format)), monitor)?;
                file.finish().map(|()| counts)
            }
            None => self.extend(table, otherwise, monitor),
        };
        rate().or_kind(ErrorKind::InvalidInput)
    }

    fn extend(
        &self,
        table: &Games,
        (out, format): (&mut dyn Write, Option<TableFormat>),
        monitor: &Monitor,
    ) -> Result<RowCounts> {
        let name = table.sources.iter().map(Source::name).join(", ");
        ensure!(
            table.filter == Filter::default(),
            "{name} holds puzzles, so there are no games to choose among"
        );
        let columns = &PositionColumns::of_games(&table.columns);
        let (types, has_rows) = (&[("difficulty", CellType::Integer)], AtomicBool::new(false));
        let add = |&(record, places): &(&Record, &Places)| {
            let puzzle =
                places.puzzle(record).and_then(|(fen, moves)| Ok(Puzzle::new(&fen, &moves)?));
            let known = puzzle.as_ref().ok();
            let cells = vec![
                ("difficulty", Cell::of(known.map(|it| it.difficulty))),
                ("motifs", Cell::of(known.map(|it| it.motifs.iter().join(" ")))),
            ];
            let is_kept = known.map_or(self.difficulty.is_none() && self.motifs.is_empty(), |it| {
                self.is_wanted(it)
            });
            has_rows.fetch_or(is_kept, Relaxed);
            Addition {
                cells: is_kept.then_some(cells),
                fault: puzzle.err(),
                is_turn_guessed: false,
            }
        };
        let extension =
            Extension { columns, decoding: table.decoding, format, types, rows_at_once: 1 };
        let counts = extension.run(
            (&table.sources, out),
            monitor,
            || (),
            |(), rows, _| Ok(rows.iter().map(add).collect()),
        )?;
        ensure!(counts.rows > counts.bad_rows, "{name}: no row has a puzzle that can be read");
        ensure!(has_rows.into_inner(), "{name}: no puzzle has such a difficulty and motif");
        Ok(counts)
    }
}
