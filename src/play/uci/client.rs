//! The GUI's end: an engine's process, which can neither block us nor outlive us.

use std::io::{self, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::{Command, Reply, read_line};

const POLL: Duration = Duration::from_millis(100);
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
        let mut command = std::process::Command::new(program);
        // In a group of its own, an engine can be ended along with the script that wraps it.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut process = command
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
    pub fn receive(
        &self,
        deadline: Instant,
        gives_up: &dyn Fn() -> bool,
    ) -> Result<(Reply, Instant), Silence> {
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            match self.replies.recv_timeout(left.min(POLL)) {
                Ok((reply, arrived)) if arrived <= deadline => return Ok((reply, arrived)),
                Err(RecvTimeoutError::Timeout) if left > POLL && !gives_up() => {}
                Ok(_) | Err(RecvTimeoutError::Timeout) => return Err(Silence::Late),
                Err(RecvTimeoutError::Disconnected) => return Err(Silence::Closed),
            }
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
        // SAFETY: `killpg` touches no memory, and the group is the one made for this engine.
        #[cfg(unix)]
        unsafe {
            libc::killpg(self.process.id().cast_signed(), libc::SIGKILL);
        }
        // These fail only for a process that is gone already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
