//! A whole match: pairs of games from each opening, on several boards at once.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc;

use anyhow::Result;
use itertools::Itertools;
use shakmaty::{ByColor, Color};

use super::contestant::{Contestant, Forfeit};
use super::game::{self, End};
use super::{Entrant, Pace, Played, Rules, Sprt, Standing};
use crate::base::Monitor;
use crate::chess::{GameInfo, GameRecord, Line, Participant};
use crate::data::pgn::write_game;

pub struct Match {
    pub entrants: [Entrant; 2],
    pub openings: Vec<GameRecord>,
    pub games: usize,
    pub boards: usize,
    pub rules: Rules,
    pub sprt: Option<Sprt>,
}

/// The first engine has White in the first game of each pair.
fn seats(game: usize) -> ByColor<usize> {
    ByColor { white: game % 2, black: 1 - game % 2 }
}

/// What tells an entrant from one with the same name: its arguments and options that differ.
fn own_settings(entrant: &Entrant, other: &Entrant) -> String {
    let arguments =
        |it: &Entrant| shlex::split(&it.command).unwrap_or_default().into_iter().skip(1).join(" ");
    let own = Some(arguments(entrant)).filter(|own| !own.is_empty() && *own != arguments(other));
    let options = entrant.options.iter().filter(|option| !other.options.contains(option));
    let text =
        own.into_iter().chain(options.map(|(name, value)| format!("{name}={value}"))).join(", ");
    if text.is_empty() { "default".into() } else { text }
}

impl Match {
    /// Starts each engine once, so that a wrong command or option is found before any game.
    pub fn names(&self, note: impl Fn(String)) -> Result<[String; 2]> {
        let [first, second] = self.entrants.each_ref().map(|entrant| {
            let engine = entrant.start(self.rules.patience)?;
            engine.notes.iter().for_each(|text| note(format!("{}: {text}", engine.name)));
            anyhow::Ok(engine.name)
        });
        Ok(match [first?, second?] {
            [first, second] if first == second => {
                let [one, other] = &self.entrants;
                match [own_settings(one, other), own_settings(other, one)] {
                    [one, other] if one == other => [first + " (first)", second + " (second)"],
                    both => both.map(|own| format!("{first} ({own})")),
                }
            }
            names => names,
        })
    }

    /// `finish` hears of each game, by its number from zero. `monitor` calls the match off.
    pub fn run(
        &self,
        monitor: &Monitor,
        mut finish: impl FnMut(usize, &Played, &Standing) -> Result<()>,
    ) -> Result<Standing> {
        let (next, is_over) = (AtomicUsize::new(0), AtomicBool::new(false));
        let is_called_off = || monitor.is_cancelled() || is_over.load(Relaxed);
        let (sender, finished) = mpsc::channel();
        std::thread::scope(|scope| {
            for sender in vec![sender; self.boards.min(self.games)] {
                let (next, is_called_off) = (&next, &is_called_off);
                scope.spawn(move || {
                    let mut engines = [None, None];
                    let games = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
                    games
                        .take_while(|&game| game < self.games && !is_called_off())
                        .map_while(|game| {
                            Some((game, self.play(game, &mut engines, is_called_off)?))
                        })
                        .try_for_each(|played| sender.send(played).ok())
                });
            }
            let mut standing = Standing::new();
            for (game, played) in finished {
                let first_side = Color::from_white(seats(game).white == 0);
                standing.record(game, played.result().index_for(first_side));
                if let End::Forfeit(side, forfeit) = &played.end {
                    *standing.forfeits[seats(game)[*side]].entry(forfeit.kind()).or_default() += 1;
                }
                let outcome = finish(game, &played, &standing);
                if outcome.is_err() || self.sprt.and_then(|it| it.accepted(&standing)).is_some() {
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
        engines: &mut [Option<Contestant>; 2],
        is_called_off: impl Fn() -> bool,
    ) -> Option<Played> {
        let opening = &self.openings[game / 2 % self.openings.len()];
        let (line, seats) = (Line::new(opening.start(), &opening.moves), seats(game));
        for side in Color::ALL {
            let (seat, patience) = (seats[side], self.rules.patience);
            let engine = engines[seat].take().or_else(|| self.entrants[seat].start(patience).ok());
            if let Err(forfeit) =
                engine.as_ref().map_or(Err(Forfeit::Crash), |it| it.new_game(patience))
            {
                let played = Played { line, answers: vec![], end: End::Forfeit(side, forfeit) };
                return (!is_called_off()).then_some(played);
            }
            engines[seat] = engine;
        }
        let (white, black) = (engines[seats.white].as_ref()?, engines[seats.black].as_ref()?);
        let played = game::play(ByColor { white, black }, line, &self.rules, is_called_off)?;
        if let End::Forfeit(side, _) = played.end {
            engines[seats[side]] = None;
        }
        Some(played)
    }

    pub fn pgn(&self, game: usize, played: &Played, names: &[String; 2]) -> String {
        let info = GameInfo {
            players: seats(game)
                .map(|seat| Participant { name: names[seat].clone(), ..Participant::default() }),
            time_control: match self.rules.pace {
                Pace::Clock(control) => Some(control),
                _ => None,
            },
            result: Some(played.result()),
            ..GameInfo::default()
        };
        let setup = self.openings[game / 2 % self.openings.len()].setup.clone();
        let record =
            GameRecord { info, setup, moves: played.line.moves().to_vec(), clocks: vec![] };
        let tags = [("Termination", played.termination().into())];
        write_game(&record, "plywood match", game + 1, &tags, &played.comments())
    }
}
