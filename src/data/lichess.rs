//! Lichess's addresses, and an account's games from its API.

use std::io::{self, Cursor, Read};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use chrono::{Days, NaiveDate, NaiveTime};
use serde::Deserialize;
use ureq::http::Response;

use super::http::{Chunks, Client, Fault};
use super::pgn::{MAX_LINE_BYTES, parse_only_game};
use crate::base::Progress;
use crate::chess::Date;

/// Lichess asks for this pause after a 429.
const PAUSE: Duration = Duration::from_secs(60);
/// The API takes no earlier one.
const FIRST_MOMENT: i64 = 1_356_998_400_070;

pub fn account_url(name: &str) -> Option<String> {
    let is_allowed = |it: char| it.is_ascii_alphanumeric() || "_-".contains(it);
    ((2..=30).contains(&name.len()) && name.chars().all(is_allowed))
        .then(|| format!("https://lichess.org/api/games/user/{name}"))
}

pub fn month_url(month: &str) -> Option<String> {
    let (year, month) = month.split_once('-')?;
    let (year, month) = (year.parse::<u16>().ok()?, month.parse::<u8>().ok()?);
    ((2013..10_000).contains(&year) && (1..=12).contains(&month)).then(|| {
        format!(
            "https://database.lichess.org/standard/lichess_db_standard_rated_{year}-{month:02}.pgn.zst"
        )
    })
}

/// The midnight so many days after a date begins, in milliseconds since 1970.
fn moment(date: Date, days_later: u64) -> Option<i64> {
    let first = NaiveDate::from_ymd_opt(date.year.into(), date.month.into(), 1)?;
    let day = first.checked_add_days(Days::new(u64::from(date.day) - 1 + days_later))?;
    Some(day.and_time(NaiveTime::MIN).and_utc().timestamp_millis().max(FIRST_MOMENT))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Exported {
    id: String,
    created_at: i64,
    variant: String,
    pgn: String,
}

/// An account's games as PGN, newest first, until the filter has kept enough.
///
/// Lichess is asked to filter by date alone: any other filter goes through its search index, which
/// stops at 10,000 games and lacks some. After a break the export goes on from the last whole game, so
/// games played meanwhile shift nothing.
pub struct Export<'a> {
    client: Client<'a>,
    token: Option<String>,
    connection: Option<Chunks>,
    /// Whether its end is the export's: the server marks it, or has sent nothing new.
    is_last: bool,
    marks_its_end: bool,
    /// What has come of the next lines.
    unread: Vec<u8>,
    /// When the last game began, and the ids of those that began then.
    last: Option<(i64, Vec<String>)>,
    wanted: u64,
    received: u64,
    game: Cursor<String>,
}

impl<'a> Export<'a> {
    pub fn new(client: Client<'a>, token: Option<String>) -> Self {
        let filter = &client.remote.filter;
        Self {
            wanted: filter.games.or(filter.last).unwrap_or(client.remote.usual_games),
            client,
            token: token.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty()),
            connection: None,
            is_last: false,
            marks_its_end: false,
            unread: vec![],
            last: None,
            received: 0,
            game: Cursor::default(),
        }
    }

    fn get(&self, url: &str, accept: &str) -> Result<(Response<()>, Chunks), Fault> {
        let bearer = self.token.as_ref().map(|token| format!("Bearer {token}"));
        self.client.get(url, &[("accept", Some(accept.into())), ("authorization", bearer)])
    }

    /// The export says "not found" of both, and only the profile tells them apart.
    fn why_missing(&self) -> Result<&'static str, Fault> {
        let (head, _) = self
            .get(&self.client.remote.url.replace("/games/user/", "/user/"), "application/json")?;
        match head.status().as_u16() {
            200 => Ok("this Lichess account is closed"),
            404 => Ok("Lichess has no such account"),
            _ => Err(Fault::of(&head, PAUSE)),
        }
    }

    fn connect(&mut self) -> Result<Chunks, Fault> {
        let remote = self.client.remote;
        let since = remote.filter.since.and_then(|date| moment(date.span()[0], 0));
        let until = remote.filter.until.and_then(|date| moment(date.span()[1], 1));
        let until = self.last.as_ref().map(|last| last.0 + 1).or(until);
        let mut url = format!("{}?pgnInJson=true&clocks=true", remote.url);
        url.extend(since.map(|it| format!("&since={it}")));
        url.extend(until.map(|it| format!("&until={it}")));
        let (head, chunks) = self.get(&url, "application/x-ndjson")?;
        let has = |name| head.headers().contains_key(name);
        (self.is_last, self.marks_its_end) =
            (true, has("transfer-encoding") || has("content-length"));
        match head.status().as_u16() {
            200 => Ok(chunks),
            401 => Err(Fault::Lasting(anyhow!("Lichess refuses the token in LICHESS_TOKEN"))),
            404 => Err(Fault::Lasting(anyhow!(self.why_missing()?))),
            _ => Err(Fault::of(&head, PAUSE)),
        }
    }

    /// `None` at the end of the export.
    fn next_line(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        loop {
            if let Some(end) = memchr::memchr(b'\n', &self.unread) {
                return Ok(Some(self.unread.drain(..=end).collect()));
            } else if self.unread.len() > MAX_LINE_BYTES {
                return Err(Fault::Lasting(anyhow!("the answer is not a list of games")));
            }
            let chunks = self.connection.take().map_or_else(|| self.connect(), Ok)?;
            let chunk = self.client.wait_for(&chunks)?;
            if !chunk.is_empty() {
                self.received += chunk.len() as u64;
                self.unread.extend(chunk);
                self.connection = Some(chunks);
            } else if !self.unread.is_empty() {
                return Err(Fault::Passing(anyhow!("the connection ended early")));
            } else if self.is_last {
                return Ok(None);
            }
        }
    }

    fn next_game(&mut self) -> Result<Option<String>> {
        let (remote, mut failures) = (self.client.remote, 0);
        while self.wanted > 0 {
            remote.monitor.check()?;
            let game: Exported = match self.next_line() {
                Ok(None) => break,
                Ok(Some(line)) if line.trim_ascii().is_empty() => continue,
                Ok(Some(line)) => {
                    serde_json::from_slice(&line).context("the answer is not a list of games")?
                }
                Err(fault) => {
                    (self.unread, failures) = (vec![], failures + 1);
                    self.client.pause(fault, failures, self.last.is_some())?;
                    continue;
                }
            };
            match &mut self.last {
                Some((at, ids)) if game.created_at > *at || ids.contains(&game.id) => continue,
                Some((at, ids)) if game.created_at == *at => ids.push(game.id),
                last => *last = Some((game.created_at, vec![game.id])),
            }
            (self.is_last, failures) = (self.marks_its_end, 0);
            remote.monitor.report(Progress::Download { bytes: self.received, total: None });
            if matches!(&*game.variant, "standard" | "fromPosition") {
                let parsed = parse_only_game(&game.pgn);
                self.wanted -=
                    u64::from(parsed.is_ok_and(|it| remote.filter.check(&it.0.game).is_ok()));
                return Ok(Some(game.pgn + "\n"));
            }
        }
        (self.wanted, self.connection) = (0, None);
        Ok(None)
    }
}

impl Read for Export<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.game.position() == self.game.get_ref().len() as u64 {
            self.game =
                Cursor::new(self.next_game().map_err(io::Error::other)?.unwrap_or_default());
        }
        self.game.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use itertools::Itertools;

    use super::*;
    use crate::data::{Filter, Remote};

    /// Each reply is a status, a body, and how many bytes short of its length it breaks off. Gives the
    /// text or the error, and the requests.
    fn export(filter: Filter, replies: Vec<(u16, String, usize)>) -> (String, Vec<String>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/api/games/user/Ann", listener.local_addr().unwrap());
        let answer = move |(status, body, lacking): (u16, String, usize)| {
            let mut stream = listener.accept().unwrap().0;
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let request = lines.take_while(|line| !line.is_empty()).join("\n");
            let (length, sent) = (body.len(), &body[..body.len() - lacking]);
            write!(
                stream,
                "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{sent}"
            )
            .unwrap();
            request
        };
        let server = std::thread::spawn(|| replies.into_iter().map(answer).collect());
        let remote = Remote { url, filter, ..Remote::named("lichess:@Ann").unwrap().unwrap() };
        let text = io::read_to_string(Export::new(Client::new(&remote), Some("secret".into())));
        (text.unwrap_or_else(|error| error.to_string()), server.join().unwrap())
    }

    fn games(moments: &[i64]) -> String {
        let line = |&at: &i64| {
            let variant = if at == 7 { "atomic" } else { "standard" };
            let pgn = format!("[Round \"{at}\"][WhiteElo \"{at}00\"][BlackElo \"900\"] 1. e4 *");
            let game = serde_json::json!({"id": at.to_string(), "createdAt": at, "variant": variant, "pgn": pgn});
            format!("{game}\n")
        };
        moments.iter().map(line).collect()
    }

    #[test]
    fn an_export_goes_on_from_its_last_whole_game_and_is_filtered_here() {
        let replies = vec![(200, games(&[9, 8, 7]), 20), (200, games(&[10, 8, 7, 6, 5, 4]), 0)];
        let (text, requests) = export(Filter { last: Some(4), ..Filter::default() }, replies);
        assert_eq!(text.lines().map(|game| &game[8..9]).join(""), "9865");
        assert!(requests[1].contains("&until=9 ") && requests[1].contains("Bearer secret"));
        assert!(!requests[0].contains("perfType") && !requests[0].contains("max="));
        let filter = Filter { games: Some(1), rated_from: Some(600), ..Filter::default() };
        assert_eq!(export(filter, vec![(200, games(&[3, 2, 1]), 0)]).0.lines().count(), 3);
    }

    #[test]
    fn dates_are_asked_for_and_a_missing_account_is_named_so() {
        let year = "2020".parse().ok();
        for (status, cause) in [(404, "no such account"), (200, "closed")] {
            let replies = vec![(404, String::new(), 0), (status, "{}".into(), 0)];
            let (error, requests) =
                export(Filter { since: year, until: year, ..Filter::default() }, replies);
            assert!(
                error.contains(cause) && requests[1].starts_with("GET /api/user/Ann "),
                "{error}"
            );
            assert!(requests[0].contains("&since=1577836800000&until=1609459200000"));
        }
    }
}
