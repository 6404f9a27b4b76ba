//! A file on a web server, as one stream that outlives its connections.

use std::io::{self, Cursor, Read};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use ureq::http::HeaderMap;
use xxhash_rust::xxh3::Xxh3;

use super::http::{Chunks, Client, Fault, header};
use crate::base::Progress;

const CHANGED: &str = "the file changed on the server during the download";

pub struct Download<'a> {
    client: Client<'a>,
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

/// The first byte and the total of `bytes FIRST-LAST/TOTAL`, either of which may be `*`.
fn content_range(headers: &HeaderMap) -> Option<[Option<u64>; 2]> {
    let (range, total) =
        header(headers, "content-range")?.strip_prefix("bytes")?.split_once('/')?;
    Some([range.split('-').next()?, total].map(|number| number.trim().parse().ok()))
}

impl<'a> Download<'a> {
    pub fn new(client: Client<'a>) -> Self {
        Self {
            client,
            connection: None,
            chunk: Cursor::default(),
            received: 0,
            digest: Xxh3::new(),
            total: None,
            marks_its_end: false,
            validator: None,
        }
    }

    /// Returns the first new bytes, and none at the end of the file.
    fn connect(&mut self) -> Result<Vec<u8>, Fault> {
        let range = (self.received > 0).then(|| format!("bytes={}-", self.received));
        let validator = self.validator.clone().filter(|_| range.is_some());
        let (head, chunks) = self
            .client
            .get(&self.client.remote.url, &[("range", range), ("if-range", validator)])?;
        let (status, headers) = (head.status(), head.headers());
        let [first, total] = content_range(headers).unwrap_or_default();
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
            _ => return Err(Fault::of(&head, Duration::ZERO)),
        };
        let fresh = if fresh.is_empty() { self.client.wait_for(&chunks)? } else { fresh };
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
            let mut chunk = self.client.wait_for(chunks)?;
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
                Some(chunks) => (self.client.wait_for(chunks), !self.marks_its_end),
                None => (self.connect(), false),
            };
            let fault = match outcome {
                Ok(chunk) if !chunk.is_empty() => return Ok(chunk),
                Ok(_) if self.total.is_some_and(|total| self.received < total) => {
                    Fault::Passing(anyhow!("the connection ended early"))
                }
                Ok(_) if may_go_on => {
                    self.connection = None;
                    continue;
                }
                Ok(_) => {
                    self.total = Some(self.received);
                    continue;
                }
                Err(fault) => fault,
            };
            (self.connection, failures) = (None, failures + 1);
            self.client.pause(fault, failures, self.received > 0)?;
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
            self.client
                .remote
                .monitor
                .report(Progress::Download { bytes: self.received, total: self.total });
        }
        self.chunk.read(buffer)
    }
}
