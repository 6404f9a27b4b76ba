//! A whole match: pairs of games from each opening, on several boards at once.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use derive_setters::Setters;
use itertools::Itertools;
use shakmaty::{ByColor, Chess, Color};

use super::engine::{Forfeit, UciEngine};
use super::game::{self, End, Played};
use super::openings::openings;
use super::score::Standing;
use super::{EngineCommand, MatchScore, Pace, Sprt};
use crate::base::{Error, ErrorKind, Monitor, OrKind, Progress, files};
use crate::base::{Mark, claim_output};
use crate::chess::notation::fen;
use crate::chess::{GameInfo, GameRecord, Line, Participant, TimeControl};
use crate::data::pgn::write_game;

const EVENT: &str = "plywood match";
const MARK: Mark = Mark::EveryGame("[Event \"plywood match\"]");

const SAVE_EVERY: Duration = Duration::from_secs(10);

/// Plays two UCI engines against each other. Each opening is played twice, with the colours changed.
///
/// ```no_run
/// use plywood::{EngineCommand, Match, Monitor, Pace};
///
/// let (ours, theirs) = (EngineCommand::new("plywood-uci"), EngineCommand::new("stockfish").option("Hash", "64"));
/// let score = Match::new(ours, theirs).games(20).pace(Pace::Nodes(5000)).run(&Monitor::new())?;
/// println!("{:+.0} ± {:.0} Elo", score.elo, score.elo_error);
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, Setters)]
#[setters(into)]
pub struct Match {
    #[setters(skip)]
    engines: [EngineCommand; 2],
    /// 100 by default, or with a test as many as it takes.
    games: Option<u32>,
    /// Clocks of 5+0.05 by default.
    pub(super) pace: Pace,
    /// PGN, or positions in a `.epd` or `.fen` file. By default, eight plies of the example games.
    openings: Option<PathBuf>,
    /// Use no more of each opening than this.
    opening_plies: Option<usize>,
    /// Seeds the order of the openings.
    #[setters(into = false)]
    seed: u64,
    /// Games at a time. One by default.
    #[setters(into = false)]
    concurrency: usize,
    /// Stop once this test has decided.
    sprt: Option<Sprt>,
    /// End a game once both engines have given one side so many centipawns for three moves each.
    pub(super) resign: Option<u16>,
    /// Call a draw after move 40, once both engines have been this near zero for eight moves each.
    pub(super) draw: Option<u16>,
    /// Call a draw after this many plies, the opening's not counted.
    pub(super) max_plies: Option<u16>,
    /// How long an engine may be silent where no clock runs. 30 seconds by default.
    pub(super) timeout: Duration,
    /// How far a clock may be overstepped.
    pub(super) margin: Duration,
    /// Write the games to this file, every ten seconds.
    pgn: Option<PathBuf>,
    /// Replace that file.
    overwrite: bool,
}

/// The first engine has White in the first game of each pair.
fn seats(game: usize) -> ByColor<usize> {
    ByColor { white: game % 2, black: 1 - game % 2 }
}

/// What tells an engine from one with the same name: its arguments and options that differ.
fn own_settings(engine: &EngineCommand, other: &EngineCommand) -> String {
    let arguments = |it: &EngineCommand| {
        shlex::split(&it.command).unwrap_or_default().into_iter().skip(1).join(" ")
    };
    let own = Some(arguments(engine)).filter(|own| !own.is_empty() && *own != arguments(other));
    let options = engine.options.iter().filter(|option| !other.options.contains(option));
    let text =
        own.into_iter().chain(options.map(|(name, value)| format!("{name}={value}"))).join(", ");
    if text.is_empty() { "default".into() } else { text }
}

impl Match {
    /// Results are the first engine's.
    pub fn new(first: EngineCommand, second: EngineCommand) -> Self {
        Self {
            engines: [first, second],
            games: None,
            pace: Pace::Clock(TimeControl { base: 5.0, increment: 0.05 }),
            openings: None,
            opening_plies: None,
            seed: 0,
            concurrency: 1,
            sprt: None,
            resign: None,
            draw: None,
            max_plies: None,
            timeout: Duration::from_secs(30),
            margin: Duration::ZERO,
            pgn: None,
            overwrite: false,
        }
    }

    /// The monitor gets a note on each game. If it cancels the match, the score is of the games that ended.
    pub fn run(&self, monitor: &Monitor) -> Result<MatchScore, Error> {
        self.hold(monitor).or_kind(ErrorKind::Other)
    }

    fn hold(&self, monitor: &Monitor) -> Result<MatchScore> {
        let claim = |path| claim_output((path, MARK), &self.openings, self.overwrite);
        let _claim = self.pgn.as_deref().map(claim).transpose()?;
        let openings = openings(self.openings.as_deref(), self.opening_plies, self.seed, monitor)?;
        // Without clocks, an opening played again is often the same game, and no new evidence.
        let is_timed = matches!(self.pace, Pace::Clock(_) | Pace::MoveTime(_));
        let until_decided = if is_timed { 100_000 } else { 2 * openings.len() };
        let usual = if self.sprt.is_some() { until_decided } else { 100 };
        let games = self.games.map_or(usual, |games| games as usize);
        if games > 2 * openings.len() {
            monitor.note(format_args!("the openings repeat after {} games", 2 * openings.len()));
        }
        let names = self.names(monitor)?;
        let save = |texts: &BTreeMap<usize, String>| {
            let text: String = texts.values().map(String::as_str).collect();
            self.pgn.as_ref().map_or(Ok(()), |path| files::write_atomically(path, text.as_bytes()))
        };
        let (mut texts, mut saved) = (BTreeMap::new(), Instant::now());
        let standing = self.play_all(&openings, games, monitor, |game, played, standing| {
            let ([wins, draws, losses], result) = (standing.games, played.result());
            let (number, reason) = (game + 1, played.reason());
            monitor.note(format_args!(
                "game {number}: {result}, {reason}; +{wins} ={draws} -{losses}"
            ));
            monitor.report(Progress::Done(standing.count().into()));
            if self.pgn.is_some() {
                texts.insert(game, self.written(game, played, &names));
            }
            if saved.elapsed() >= SAVE_EVERY {
                saved = Instant::now();
                save(&texts)?;
            }
            Ok(())
        })?;
        let score = MatchScore::new(names, standing, self.sprt);
        let MatchScore { wins, draws, losses, .. } = score;
        save(&texts).with_context(|| format!("the match ended +{wins} ={draws} -{losses}"))?;
        Ok(score)
    }

    /// Starts each engine once, so that a wrong command or option is found before any game.
    fn names(&self, monitor: &Monitor) -> Result<[String; 2]> {
        let [first, second] = self.engines.each_ref().map(|engine| {
            let engine = engine.start(self.timeout)?;
            engine
                .notes
                .iter()
                .for_each(|text| monitor.note(format_args!("{}: {text}", engine.name)));
            anyhow::Ok(engine.name)
        });
        Ok(match [first?, second?] {
            [first, second] if first == second => {
                let [one, other] = &self.engines;
                match [own_settings(one, other), own_settings(other, one)] {
                    [one, other] if one == other => [first + " (first)", second + " (second)"],
                    both => both.map(|own| format!("{first} ({own})")),
                }
            }
            names => names,
        })
    }

    /// `finish` hears of each game, by its number from zero. `monitor` calls the match off.
    fn play_all(
        &self,
        openings: &[GameRecord],
        count: usize,
        monitor: &Monitor,
        mut finish: impl FnMut(usize, &Played, &Standing) -> Result<()>,
    ) -> Result<Standing> {
        let (next, is_over) = (AtomicUsize::new(0), AtomicBool::new(false));
        let is_called_off = || monitor.is_cancelled() || is_over.load(Relaxed);
        let (sender, finished) = mpsc::channel();
        std::thread::scope(|scope| {
            for sender in vec![sender; self.concurrency.max(1).min(count)] {
                let (next, is_called_off) = (&next, &is_called_off);
                scope.spawn(move || {
                    let mut engines = [None, None];
                    let games = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
                    games
                        .take_while(|&game| game < count && !is_called_off())
                        .map_while(|game| {
                            Some((
                                game,
                                self.play(
                                    game,
                                    &openings[game / 2 % openings.len()],
                                    &mut engines,
                                    is_called_off,
                                )?,
                            ))
                        })
                        .try_for_each(|played| sender.send(played).ok())
                });
            }
            let mut standing = Standing::new();
            for (game, played) in finished {
                let first_side = Color::from_white(seats(game).white == 0);
                standing.record(game, played.result().index_for(first_side));
                if let End::Forfeit(side, forfeit) = &played.end {
                    *standing.forfeits[seats(game)[*side]].entry(forfeit.into()).or_default() += 1;
                }
                let outcome = finish(game, &played, &standing);
                if outcome.is_err()
                    || self.sprt.and_then(|it| it.result(&standing).accepted).is_some()
                {
                    is_over.store(true, Relaxed);
                    return outcome.map(|()| standing);
                }
            }
            Ok(standing)
        })
    }

    /// An engine that forfeits is started afresh for its next game.
    fn play(
        &self,
        game: usize,
        opening: &GameRecord,
        engines: &mut [Option<UciEngine>; 2],
        is_called_off: impl Fn() -> bool,
    ) -> Option<Played> {
        let (line, seats) = (Line::new(opening.start(), &opening.moves), seats(game));
        for side in Color::ALL {
            let (seat, patience) = (seats[side], self.timeout);
            let engine = engines[seat].take().or_else(|| self.engines[seat].start(patience).ok());
            if let Err(forfeit) =
                engine.as_ref().map_or(Err(Forfeit::Crash), |it| it.new_game(patience))
            {
                let played = Played { line, answers: vec![], end: End::Forfeit(side, forfeit) };
                return (!is_called_off()).then_some(played);
            }
            engines[seat] = engine;
        }
        let (white, black) = (engines[seats.white].as_ref()?, engines[seats.black].as_ref()?);
        let played = game::play(ByColor { white, black }, line, self, is_called_off)?;
        if let End::Forfeit(side, _) = played.end {
            engines[seats[side]] = None;
        }
        Some(played)
    }

    fn written(&self, game: usize, played: &Played, names: &[String; 2]) -> String {
        let info = GameInfo {
            players: seats(game)
                .map(|seat| Participant { name: names[seat].clone(), ..Participant::default() }),
            time_control: match self.pace {
                Pace::Clock(control) => Some(control),
                _ => None,
            },
            result: Some(played.result()),
            ..GameInfo::default()
        };
        let start = played.line.position_at(0);
        let setup = (fen(start) != fen(&Chess::default())).then(|| start.clone().into());
        let record =
            GameRecord { info, setup, moves: played.line.moves().to_vec(), clocks: vec![] };
        let tags = [("Termination", played.termination().into())];
        write_game(&record, EVENT, game + 1, &tags, &played.comments())
    }
}
