//! The engine's end. One thread reads, so that `stop` and `isready` are heard at once; another does
//! the work, in the order in which it was asked for.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak, mpsc};

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;

use super::{Session, options};
use crate::play::uci::{Command, read_line};
use crate::{Analysis, Monitor, Score, Search, Variation};

const MAX_NOTE_CHARS: usize = 500;

fn say(line: impl Display) {
    // A GUI that has stopped listening will close the input too.
    let _ = writeln!(io::stdout().lock(), "{line}");
}

/// Says `info string`, on one line whatever the text.
pub fn note(text: impl Display) {
    let text = text.to_string().replace(char::is_control, " ");
    say(format_args!("info string {text:.MAX_NOTE_CHARS$}"));
}

/// An `info` line for each variation.
pub fn say_lines(analysis: &Analysis, shows_wdl: bool) {
    let Analysis { nodes, selective_depth, elapsed, tablebase_hits, hash_fullness, .. } = analysis;
    let (speed, time) =
        ((*nodes as f64 / elapsed.as_secs_f64().max(1e-6)) as u64, elapsed.as_millis());
    for (Variation { moves, score, is_lower_bound, depth, wdl }, rank) in
        analysis.variations.iter().zip(1..)
    {
        let mut line =
            format!("info depth {depth} seldepth {selective_depth} multipv {rank} score ");
        line += &match score {
            Score::Centipawns(score) => format!("cp {score}"),
            Score::Mate(moves) => format!("mate {moves}"),
        };
        line.extend(is_lower_bound.then_some(" lowerbound"));
        line.extend(shows_wdl.then(|| format!(" wdl {}", wdl.iter().join(" "))));
        line += &format!(
            " nodes {nodes} nps {speed} hashfull {hash_fullness} tbhits {tablebase_hits} time {time}"
        );
        line.extend(
            (!moves.is_empty())
                .then(|| format!(" pv {}", moves.iter().map(|it| &it.uci).join(" "))),
        );
        say(line);
    }
}

/// What the two threads share about one command.
#[derive(Default)]
struct Job {
    monitor: Monitor,
    is_infinite: bool,
    /// The GUI has gone on without it, and would take its move for the next search's.
    is_abandoned: AtomicBool,
}

impl Job {
    /// The protocol forbids an answer before the GUI ends such a search.
    fn is_open_ended(&self) -> bool {
        (self.is_infinite || self.monitor.is_pondering()) && !self.monitor.is_cancelled()
    }

    fn abandon(&self) {
        self.is_abandoned.store(true, Ordering::SeqCst);
        self.monitor.cancel();
    }

    fn answer(&self, found: Option<&Analysis>, shows_wdl: bool) {
        let report = || found.into_iter().for_each(|it| say_lines(it, shows_wdl));
        if self.is_open_ended() {
            report();
        }
        while self.is_open_ended() {
            std::thread::park();
        }
        self.monitor.cancel();
        if self.is_abandoned.load(Ordering::SeqCst) {
            return;
        }
        report();
        match found.map_or(&[][..], |it| &it.variations[0].moves) {
            [] => say("bestmove 0000"),
            [best] => say(format_args!("bestmove {}", best.uci)),
            [best, reply, ..] => say(format_args!("bestmove {} ponder {}", best.uci, reply.uci)),
        }
    }
}

impl Session {
    fn record(&mut self, position: Result<()>) -> Result<()> {
        self.refusal = position.as_ref().err().map(|error| format!("{error:#}"));
        position
    }

    fn obey(&mut self, command: Command, job: &Job) -> Result<()> {
        match command {
            Command::Uci => {
                say(concat!("id name plywood ", env!("CARGO_PKG_VERSION")));
                say("id author the plywood project");
                options::all(self.flags.elo).into_iter().for_each(say);
                say("uciok");
            }
            Command::IsReady => say("readyok"),
            Command::SetOption { name, value } => {
                let spec = options::all(self.flags.elo)
                    .into_iter()
                    .find(|it| it.name.eq_ignore_ascii_case(&name));
                let spec = spec.with_context(|| format!("unknown option {name}"))?;
                options::set(self, spec.name, spec.parse(&value).map_err(|cause| anyhow!(cause))?)?;
            }
            Command::NewGame => self.new_game(),
            Command::Position { fen, moves } => {
                let position = self.set_position(fen.as_deref(), &moves);
                self.record(position)?;
            }
            Command::GarbledPosition => {
                self.record(Err(anyhow!("position needs startpos or fen, and then moves")))?;
            }
            Command::Go(go) => {
                self.refusal.iter().for_each(|it| {
                    note(format_args!("no move, since the position was refused: {it}"))
                });
                let found = self.refusal.is_none().then(|| self.go(&go, &job.monitor));
                job.answer(found.as_ref(), self.shows_wdl)
            }
            Command::Stop | Command::PonderHit | Command::Quit => {}
        }
        Ok(())
    }
}

/// Talks on standard input and output until `quit` or the end of the input.
pub(super) fn serve(mut session: Session) -> Result<()> {
    let (jobs, queue) = mpsc::channel::<(Command, Arc<Job>)>();
    let worker = std::thread::Builder::new().stack_size(Search::STACK_BYTES).spawn(move || {
        for (command, job) in queue {
            if let Err(error) = session.obey(command, &job) {
                note(format_args!("{error:#}"));
            }
        }
        session.end_game();
    })?;
    // Only the worker keeps a job alive, so these are the unfinished searches.
    let mut searches: Vec<Weak<Job>> = vec![];
    let mut input = io::stdin().lock();
    loop {
        let line = read_line(&mut input);
        let command = match line.as_deref().map_or(Ok(Some(Command::Quit)), Command::parse) {
            Ok(Some(command)) => command,
            Ok(None) => continue,
            Err(cause) => {
                note(cause);
                continue;
            }
        };
        searches.retain(|job| job.strong_count() > 0);
        let mut unfinished = searches.iter().filter_map(Weak::upgrade);
        let is_last = command == Command::Quit;
        match command {
            Command::Stop | Command::Quit => unfinished.for_each(|it| it.monitor.cancel()),
            Command::PonderHit => unfinished.for_each(|it| it.monitor.set_pondering(false)),
            // After a search that is ending anyway, it waits for the work that is queued.
            Command::IsReady if unfinished.any(|it| !it.monitor.is_cancelled()) => say("readyok"),
            _ => {
                let is_infinite = matches!(&command, Command::Go(go) if go.infinite);
                let job = Arc::new(Job { is_infinite, ..Job::default() });
                if let Command::Go(go) = &command {
                    unfinished.filter(|it| it.is_open_ended()).for_each(|it| it.abandon());
                    job.monitor.set_pondering(go.ponder);
                    searches.push(Arc::downgrade(&job));
                }
                jobs.send((command, job)).context("the engine's thread has failed")?;
            }
        }
        worker.thread().unpark();
        if is_last {
            drop(jobs);
            return worker.join().map_err(|_| anyhow!("the engine's thread has failed"));
        }
    }
}
