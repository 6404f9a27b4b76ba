//! A file on a web server, as one stream that outlives its connections.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use chrono::{Days, NaiveDate, NaiveTime, TimeDelta};
use ureq::http::{HeaderMap, Response};
use ureq::tls::{RootCerts, TlsConfig};
use xxhash_rust::xxh3::Xxh3;

use crate::base::{Monitor, Progress};
use crate::chess::Date;

const CHUNK_BYTES: usize = 128 << 10;
const CHUNKS_AHEAD: usize = 64;
/// Tries in a row that may bring nothing new: before the server has shown that it is there, and after.
const TRIES: [u32; 2] = [3, 20];
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// Lichess asks for one request at a time, and for this pause after a 429.
const API_PAUSE: Duration = Duration::from_secs(60);
/// Of an account, unless there is a limit. Lichess sends 20 a second.
const LATEST_GAMES: u64 = 2000;
/// The API takes no earlier one.
const FIRST_MOMENT: i64 = 1_356_998_400_070;
const CHANGED: &str = "the file changed on the server during the download";

#[derive(Clone)]
pub struct Remote {
    pub url: String,
    /// The Lichess account whose games these are.
    pub account: Option<String>,
    /// How many of its latest to ask for.
    pub games: Option<u64>,
    /// The first and the last that are wanted.
    pub dates: [Option<Date>; 2],
    /// How long a connection may be silent.
    pub patience: Duration,
    pub monitor: Monitor,
}

impl Remote {
    /// `None` for a name that is not a URL, `lichess:YYYY-MM` or `lichess:@NAME`.
    pub fn named(name: &str) -> Result<Option<Self>> {
        let Some((scheme, rest)) = name.split_once(':') else { return Ok(None) };
        let account = rest.strip_prefix('@').map(String::from);
        let url = match &*scheme.to_lowercase() {
            "lichess" if account.is_some() => account_url(&rest[1..]).with_context(|| {
                format!("{name}: a name on Lichess is 2 to 30 letters, digits, _ and -")
            })?,
            "http" | "https" if rest.starts_with("//") => name.replace(' ', "%20"),
            "lichess" => lichess_url(rest).with_context(|| {
                format!("{name}: name a month from 2013-01 on, as in lichess:2019-10")
            })?,
            _ => return Ok(None),
        };
        let patience = Duration::from_secs(30);
        Ok(Some(Self {
            url,
            account,
            games: None,
            dates: [None; 2],
            patience,
            monitor: Monitor::new(),
        }))
    }

    fn address(&self) -> String {
        let standard = "ultraBullet,bullet,blitz,rapid,classical,correspondence";
        let (url, most) = (&self.url, self.games.unwrap_or(LATEST_GAMES));
        let moment = |date: Date, time: NaiveTime| {
            let first = NaiveDate::from_ymd_opt(date.year.into(), date.month.into(), 1)?;
            let day = first.checked_add_days(Days::new(u64::from(date.day) - 1))?;
            Some(day.and_time(time).and_utc().timestamp_millis().max(FIRST_MOMENT))
        };
        let ends =
            [("since", NaiveTime::MIN), ("until", NaiveTime::MIN - TimeDelta::milliseconds(1))];
        let dates = ends.into_iter().enumerate().filter_map(|(end, (key, time))| {
            Some(format!("&{key}={}", moment(self.dates[end]?.span()[end], time)?))
        });
        match self.account {
            Some(_) => format!(
                "{url}?max={most}&clocks=true&perfType={standard}{}",
                dates.collect::<String>()
            ),
            None => url.clone(),
        }
    }

    /// After a 429 or a 503.
    fn pause(&self, retry_after: Option<u64>) -> Duration {
        let least = if self.account.is_some() { API_PAUSE } else { Duration::ZERO };
        Duration::from_secs(retry_after.unwrap_or(0)).max(least)
    }

    #[allow(deprecated, reason = "aws-lc would take minutes to compile, to guard public files")]
    pub fn open(&self) -> impl Read + '_ {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .user_agent(concat!("plywood/", env!("CARGO_PKG_VERSION")));
        Download {
            remote: self,
            agent: config.build().into(),
            connection: None,
            chunk: Cursor::default(),
            received: 0,
            digest: Xxh3::new(),
            total: None,
            marks_its_end: false,
            validator: None,
        }
    }
}

fn account_url(name: &str) -> Option<String> {
    let is_allowed = |it: char| it.is_ascii_alphanumeric() || "_-".contains(it);
    ((2..=30).contains(&name.len()) && name.chars().all(is_allowed))
        .then(|| format!("https://lichess.org/api/games/user/{name}"))
}

fn lichess_url(month: &str) -> Option<String> {
    let (year, month) = month.split_once('-')?;
    let (year, month) = (year.parse::<u16>().ok()?, month.parse::<u8>().ok()?);
    ((2013..10_000).contains(&year) && (1..=12).contains(&month)).then(|| {
        format!(
            "https://database.lichess.org/standard/lichess_db_standard_rated_{year}-{month:02}.pgn.zst"
        )
    })
}

enum Fault {
    /// Worth another try.
    Passing(Error),
    /// The server is there, and asks for a pause.
    Busy(Error, Duration),
    Lasting(Error),
}

/// The body in chunks, of which the last is empty.
type Chunks = Receiver<Result<Vec<u8>, Fault>>;

struct Download<'a> {
    remote: &'a Remote,
    agent: ureq::Agent,
    connection: Option<Chunks>,
    chunk: Cursor<Vec<u8>>,
    received: u64,
    /// Of all that was received, to compare with what a server sends again.
    digest: Xxh3,
    total: Option<u64>,
    /// Otherwise the server ends the body by hanging up, which looks like a break.
    marks_its_end: bool,
    /// For `If-Range`, so that a changed file is not joined to the old one.
    validator: Option<String>,
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// The first byte and the total of `bytes FIRST-LAST/TOTAL`, either of which may be `*`.
fn content_range(headers: &HeaderMap) -> Option<[Option<u64>; 2]> {
    let (range, total) =
        header(headers, "content-range")?.strip_prefix("bytes")?.split_once('/')?;
    Some([range.split('-').next()?, total].map(|number| number.trim().parse().ok()))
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

impl Download<'_> {
    fn wait_for<T>(&self, answers: &Receiver<Result<T, Fault>>) -> Result<T, Fault> {
        let patience = self.remote.patience;
        answers.recv_timeout(patience).map_err(|error| match error {
            RecvTimeoutError::Timeout => Fault::Passing(anyhow!("nothing came for {patience:?}")),
            RecvTimeoutError::Disconnected => Fault::Lasting(anyhow!("the connection failed")),
        })?
    }

    /// The client has no time limit for one read, so a thread does the waiting and may be left behind.
    fn request(&self) -> Result<(Response<()>, Chunks), Fault> {
        let mut request =
            self.agent.get(self.remote.address()).header("accept-encoding", "identity");
        if self.received > 0 {
            request = request.header("range", format!("bytes={}-", self.received));
            if let Some(validator) = &self.validator {
                request = request.header("if-range", validator);
            }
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

    /// Returns the first new bytes, and none at the end of the file.
    fn connect(&mut self) -> Result<Vec<u8>, Fault> {
        let (head, chunks) = self.request()?;
        let (status, headers) = (head.status(), head.headers());
        let [first, total] = content_range(headers).unwrap_or_default();
        let refusal = || anyhow!("the server answers {status}");
        self.marks_its_end = headers.contains_key("transfer-encoding");
        let fresh = match status.as_u16() {
            200 => {
                let fresh = self.catch_up(&chunks)?;
                self.total = header(headers, "content-length").and_then(|it| it.parse().ok());
                let strong = header(headers, "etag").filter(|tag| !tag.starts_with("W/"));
                self.validator = strong.or(header(headers, "last-modified")).map(Into::into);
                fresh
            }
            206 => {
                self.check_part(first, total).map_err(Fault::Lasting)?;
                self.total = total.or(self.total);
                vec![]
            }
            416 if total == Some(self.received) => return Ok(vec![]),
            416 => return Err(Fault::Lasting(anyhow!(CHANGED))),
            429 | 503 => {
                let seconds = header(headers, "retry-after").and_then(|it| it.parse().ok());
                return Err(Fault::Busy(refusal(), self.remote.pause(seconds)));
            }
            408 | 425 | 500.. => return Err(Fault::Passing(refusal())),
            _ => return Err(Fault::Lasting(refusal())),
        };
        let fresh = if fresh.is_empty() { self.wait_for(&chunks)? } else { fresh };
        self.connection = Some(chunks);
        Ok(fresh)
    }

    fn check_part(&self, first: Option<u64>, total: Option<u64>) -> Result<()> {
        ensure!(total.zip(self.total).is_none_or(|(now, before)| now == before), CHANGED);
        ensure!(first == Some(self.received), "the server sent another part than was asked for");
        Ok(())
    }

    /// Passes over what a server that ignores `Range` sends again, and returns what follows it.
    fn catch_up(&mut self, chunks: &Chunks) -> Result<Vec<u8>, Fault> {
        let (mut left, mut digest, mut fresh) = (self.received, Xxh3::new(), vec![]);
        while left > 0 {
            let mut chunk = self.wait_for(chunks)?;
            if chunk.is_empty() {
                return Err(Fault::Passing(anyhow!("the file is shorter than it was")));
            }
            fresh = chunk.split_off(left.min(chunk.len() as u64) as usize);
            left -= chunk.len() as u64;
            digest.update(&chunk);
        }
        if digest.digest() != self.digest.digest() {
            return Err(Fault::Lasting(anyhow!(CHANGED)));
        }
        Ok(fresh)
    }

    fn next_chunk(&mut self) -> Result<Vec<u8>> {
        let mut failures = 0;
        loop {
            if self.total == Some(self.received) {
                return Ok(vec![]);
            }
            let (outcome, may_go_on) = match &self.connection {
                Some(chunks) => (self.wait_for(chunks), !self.marks_its_end),
                None => (self.connect(), false),
            };
            let (cause, asked_pause) = match outcome {
                Ok(chunk) if !chunk.is_empty() => return Ok(chunk),
                Ok(_) if self.total.is_some_and(|total| self.received < total) => {
                    (anyhow!("the connection ended early"), None)
                }
                Ok(_) if may_go_on => {
                    self.connection = None;
                    continue;
                }
                Ok(_) => {
                    self.total = Some(self.received);
                    continue;
                }
                Err(Fault::Passing(cause)) => (cause, None),
                Err(Fault::Busy(cause, pause)) => (cause, Some(pause)),
                Err(Fault::Lasting(cause)) => return Err(cause),
            };
            (self.connection, failures) = (None, failures + 1);
            if failures >= TRIES[usize::from(self.received > 0 || asked_pause.is_some())] {
                bail!("gave up after {failures} tries: {cause}");
            }
            let Self { remote, received, .. } = self;
            let notice = format!("{}: {cause}; trying again from byte {received}", remote.url);
            remote.monitor.note(notice);
            let pause = (FIRST_PAUSE * (1 << (failures - 1))).max(asked_pause.unwrap_or_default());
            remote.monitor.wait_until(Instant::now() + pause.min(LONGEST_PAUSE));
            remote.monitor.check()?;
        }
    }
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            // Never `UnexpectedEof`: a lost connection must not pass for a cut-off archive.
            let chunk = self.next_chunk().map_err(io::Error::other)?;
            self.received += chunk.len() as u64;
            self.digest.update(&chunk);
            self.chunk = Cursor::new(chunk);
            self.remote
                .monitor
                .report(Progress::Download { bytes: self.received, total: self.total });
        }
        self.chunk.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_month_has_the_address_of_the_public_database() {
        let url = |name| Remote::named(name).map(|remote| remote.map(|it| it.url));
        assert_eq!(
            url("lichess:2019-10").unwrap().unwrap(),
            "https://database.lichess.org/standard/lichess_db_standard_rated_2019-10.pgn.zst"
        );
        assert_eq!(url("Lichess:2019-1").unwrap(), url("lichess:2019-01").unwrap());
        assert_eq!(url(r"C:\games.pgn").unwrap(), None);
        for name in ["lichess:2019-13", "lichess:2012-12", "lichess:2019", "lichess:2019-10-01"] {
            assert!(url(name).is_err(), "{name}");
        }
    }

    #[test]
    fn an_account_is_asked_for_as_the_api_wants() {
        let remote = Remote {
            games: Some(7),
            dates: ["2020".parse().ok(); 2],
            ..Remote::named("lichess:@Ann_1").unwrap().unwrap()
        };
        let start = "https://lichess.org/api/games/user/Ann_1?max=7&clocks=true&perfType=";
        assert!(remote.address().starts_with(start));
        assert!(remote.address().ends_with("&since=1577836800000&until=1609459199999"));
        assert_eq!([remote.pause(None), remote.pause(Some(1))], [Duration::from_secs(60); 2]);
        for name in ["lichess:@", "lichess:@a/../b", "lichess:@ann?max=1"] {
            assert!(Remote::named(name).is_err(), "{name}");
        }
    }
}
