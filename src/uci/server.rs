//! The engine's end. One thread reads, so that `stop` and `isready` are heard at once; another does
//! the work, in the order in which it was asked for.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak, mpsc};

use anyhow::{Context, Result, anyhow};

use super::{Command, Go, Info, OptionSpec, Value, read_line};
use crate::base::Monitor;

const MAX_NOTE_CHARS: usize = 500;

/// An error is told to the GUI, and the engine lives on.
pub trait Engine: Send {
    fn options(&self) -> Vec<OptionSpec>;
    /// `name` is spelled as in `options`.
    fn set_option(&mut self, name: &str, value: Value) -> Result<()>;
    fn new_game(&mut self);
    fn set_position(&mut self, fen: Option<&str>, moves: &[String]) -> Result<()>;
    /// The last word on each variation. The first begins with the move to play, if there is one.
    fn go(&mut self, go: &Go, monitor: &Monitor) -> Vec<Info>;
}

pub fn say(line: impl Display) {
    // A GUI that has stopped listening will close the input too.
    let _ = writeln!(io::stdout().lock(), "{line}");
}

/// Says `info string`, on one line whatever the text.
pub fn note(text: impl Display) {
    let text = text.to_string().replace(char::is_control, " ");
    say(format_args!("info string {text:.MAX_NOTE_CHARS$}"));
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

    fn answer(&self, variations: &[Info]) {
        if self.is_open_ended() {
            variations.iter().for_each(say);
        }
        while self.is_open_ended() {
            std::thread::park();
        }
        self.monitor.cancel();
        if self.is_abandoned.load(Ordering::SeqCst) {
            return;
        }
        variations.iter().for_each(say);
        match variations.first().map_or(&[][..], |best| &best.moves) {
            [] => say("bestmove 0000"),
            [best] => say(format_args!("bestmove {best}")),
            [best, reply, ..] => say(format_args!("bestmove {best} ponder {reply}")),
        }
    }
}

struct Worker<E> {
    engine: E,
    /// Why the last `position` was refused. Any move might then be illegal on the GUI's board.
    refusal: Option<String>,
}

impl<E: Engine> Worker<E> {
    fn record(&mut self, position: Result<()>) -> Result<()> {
        self.refusal = position.as_ref().err().map(|error| format!("{error:#}"));
        position
    }

    fn obey(&mut self, command: Command, job: &Job) -> Result<()> {
        let engine = &mut self.engine;
        match command {
            Command::Uci => {
                say(concat!("id name plywood ", env!("CARGO_PKG_VERSION")));
                say("id author the plywood project");
                engine.options().into_iter().for_each(say);
                say("uciok");
            }
            Command::IsReady => say("readyok"),
            Command::SetOption { name, value } => {
                let spec =
                    engine.options().into_iter().find(|it| it.name.eq_ignore_ascii_case(&name));
                let spec = spec.with_context(|| format!("unknown option {name}"))?;
                engine
                    .set_option(spec.name, spec.parse(&value).map_err(|cause| anyhow!(cause))?)?;
            }
            Command::NewGame => engine.new_game(),
            Command::Position { fen, moves } => {
                let position = engine.set_position(fen.as_deref(), &moves);
                self.record(position)?;
            }
            Command::GarbledPosition => {
                self.record(Err(anyhow!("position needs startpos or fen, and then moves")))?;
            }
            Command::Go(go) => job.answer(&match &self.refusal {
                None => engine.go(&go, &job.monitor),
                Some(cause) => {
                    note(format_args!("no move, since the position was refused: {cause}"));
                    vec![]
                }
            }),
            Command::Stop | Command::PonderHit | Command::Quit => {}
        }
        Ok(())
    }
}

/// Talks on standard input and output until `quit` or the end of the input.
pub fn serve(engine: impl Engine + 'static, stack_bytes: usize) -> Result<()> {
    let (jobs, queue) = mpsc::channel::<(Command, Arc<Job>)>();
    let worker = std::thread::Builder::new().stack_size(stack_bytes).spawn(move || {
        let mut worker = Worker { engine, refusal: None };
        for (command, job) in queue {
            if let Err(error) = worker.obey(command, &job) {
                note(format_args!("{error:#}"));
            }
        }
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
