//! The GUI's end: an engine's process, which can neither block us nor outlive us.

use std::io::{self, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::{Command, Reply, read_line};

const TIME_TO_QUIT: Duration = Duration::from_millis(500);

/// Why no reply came.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Silence {
    Late,
    Closed,
}

pub struct Connection {
    process: Child,
    commands: Sender<Command>,
    replies: Receiver<(Reply, Instant)>,
}

impl Connection {
    pub fn start(program: &str, arguments: &[String]) -> io::Result<Self> {
        let mut process = std::process::Command::new(program)
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let pipes = process.stdin.take().zip(process.stdout.take());
        let (mut input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let (commands, outbox) = mpsc::channel::<Command>();
        let (inbox, replies) = mpsc::sync_channel(1024);
        let connection = Self { process, commands, replies };
        std::thread::Builder::new().spawn(move || {
            outbox.iter().try_for_each(|command| input.write_all(format!("{command}\n").as_bytes()))
        })?;
        std::thread::Builder::new().spawn(move || {
            let mut output = BufReader::new(output);
            std::iter::from_fn(|| read_line(&mut output))
                .filter_map(|line| Reply::parse(&line))
                .try_for_each(|reply| inbox.send((reply, Instant::now())))
        })?;
        Ok(connection)
    }

    /// An engine that is gone shows at the next `receive`.
    pub fn send(&self, command: Command) {
        let _ = self.commands.send(command);
    }

    /// The next reply, and when it arrived.
    pub fn receive(&self, deadline: Instant) -> Result<(Reply, Instant), Silence> {
        match self.replies.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok((reply, arrived)) if arrived <= deadline => Ok((reply, arrived)),
            Ok(_) | Err(RecvTimeoutError::Timeout) => Err(Silence::Late),
            Err(RecvTimeoutError::Disconnected) => Err(Silence::Closed),
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.send(Command::Stop);
        self.send(Command::Quit);
        let deadline = Instant::now() + TIME_TO_QUIT;
        while matches!(self.process.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
        // Both fail only for a process that is gone already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
