//! One request, with a limit on silence, and when to try another.

use std::io::Read;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Error, Result, anyhow, bail};
use ureq::http::{HeaderMap, Response};
use ureq::tls::{RootCerts, TlsConfig};

use super::Remote;

const CHUNK_BYTES: usize = 128 << 10;
const CHUNKS_AHEAD: usize = 64;
/// Tries in a row that may bring nothing new: before the server has shown that it is there, and after.
const TRIES: [u32; 2] = [3, 20];
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub enum Fault {
    /// Worth another try.
    Passing(Error),
    /// The server is there, and asks for a pause.
    Busy(Error, Duration),
    Lasting(Error),
}

/// The body in chunks, of which the last is empty.
pub type Chunks = Receiver<Result<Vec<u8>, Fault>>;

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// In seconds, or as a date.
fn retry_after(text: &str) -> Option<Duration> {
    let until_date =
        || httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
    text.trim().parse::<u32>().ok().map(|it| Duration::from_secs(it.into())).or_else(until_date)
}

impl Fault {
    /// Of an answer that brings no data.
    pub fn of(head: &Response<()>, least_pause: Duration) -> Self {
        let refusal = anyhow!("the server answers {}", head.status());
        match head.status().as_u16() {
            429 | 503 => {
                let asked = header(head.headers(), "retry-after").and_then(retry_after);
                Self::Busy(refusal, asked.unwrap_or_default().max(least_pause))
            }
            408 | 425 | 500.. => Self::Passing(refusal),
            _ => Self::Lasting(refusal),
        }
    }
}

fn send_body(mut body: impl Read, chunks: &SyncSender<Result<Vec<u8>, Fault>>) {
    let mut buffer = vec![0; CHUNK_BYTES];
    loop {
        let read = body.read(&mut buffer);
        let goes_on = matches!(read, Ok(1..));
        let chunk = read.map(|length| buffer[..length].to_vec());
        if chunks.send(chunk.map_err(|error| Fault::Passing(error.into()))).is_err() || !goes_on {
            return;
        }
    }
}

pub struct Client<'a> {
    pub remote: &'a Remote,
    agent: ureq::Agent,
}

impl<'a> Client<'a> {
    #[allow(deprecated, reason = "aws-lc would take minutes to compile, to guard public files")]
    pub fn new(remote: &'a Remote) -> Self {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
        let contact = std::env::var("PLYWOOD_CONTACT").map(|it| format!(" ({it})"));
        // The client sends no `Authorization` on after a redirect.
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .user_agent(format!(
                "plywood/{}{}",
                env!("CARGO_PKG_VERSION"),
                contact.unwrap_or_default()
            ));
        Self { remote, agent: config.build().into() }
    }

    pub fn wait_for<T>(&self, answers: &Receiver<Result<T, Fault>>) -> Result<T, Fault> {
        let patience = self.remote.patience;
        answers.recv_timeout(patience).map_err(|error| match error {
            RecvTimeoutError::Timeout => Fault::Passing(anyhow!("nothing came for {patience:?}")),
            RecvTimeoutError::Disconnected => Fault::Lasting(anyhow!("the connection failed")),
        })?
    }

    /// The client has no time limit for one read, so a thread does the waiting and may be left behind.
    pub fn get(
        &self,
        url: &str,
        headers: &[(&str, Option<String>)],
    ) -> Result<(Response<()>, Chunks), Fault> {
        let mut request = self.agent.get(url).header("accept-encoding", "identity");
        for (name, value) in headers.iter().filter_map(|it| Some((it.0, it.1.as_ref()?))) {
            request = request.header(name, value);
        }
        let ((head_sender, head), (sender, chunks)) = (sync_channel(1), sync_channel(CHUNKS_AHEAD));
        std::thread::spawn(move || match request.call().map(Response::into_parts) {
            Ok((parts, body)) => {
                if head_sender.send(Ok(Response::from_parts(parts, ()))).is_ok() {
                    send_body(body.into_reader(), &sender);
                }
            }
            Err(error) => drop(head_sender.send(Err(Fault::Passing(error.into())))),
        });
        Ok((self.wait_for(&head)?, chunks))
    }

    /// Waits for the next try, or gives up. `failures` counts those in a row, with this one.
    pub fn pause(&self, fault: Fault, failures: u32, has_begun: bool) -> Result<()> {
        let (cause, asked) = match fault {
            Fault::Passing(cause) => (cause, None),
            Fault::Busy(cause, pause) => (cause, Some(pause)),
            Fault::Lasting(cause) => return Err(cause),
        };
        if failures >= TRIES[usize::from(has_begun || asked.is_some())] {
            bail!("gave up after {failures} tries: {cause}");
        }
        let pause =
            (FIRST_PAUSE * (1 << (failures - 1))).min(LONGEST_PAUSE).max(asked.unwrap_or_default());
        let Remote { url, monitor, .. } = self.remote;
        monitor.note(format!("{url}: {cause}; going on in {:.0} s", pause.as_secs_f32().ceil()));
        monitor.wait_until(Instant::now() + pause);
        Ok(monitor.check()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_is_as_long_as_the_server_asks() {
        let seconds = |asked: &str| {
            let head = Response::builder().status(429).header("retry-after", asked).body(());
            let Fault::Busy(_, pause) = Fault::of(&head.unwrap(), LONGEST_PAUSE) else { panic!() };
            pause.as_secs()
        };
        assert_eq!(["3600", "1", "soon"].map(seconds), [3600, 60, 60]);
        assert!(seconds("Fri, 31 Dec 9999 23:59:59 GMT") > 1_000_000);
    }
}
