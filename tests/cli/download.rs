//! `prepare` from a server on loopback that misbehaves in set ways.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};

use super::{EXAMPLE, Folder};

/// What the server does with one request.
#[derive(Clone, Copy)]
enum Reply {
    Whole,
    BreaksAfter(usize),
    StallsAfter(usize),
    IgnoresRange(usize),
    /// In one chunk, and without the mark of the end.
    Chunked,
    /// With no length, so that only hanging up ends it.
    Unmeasured(usize),
    Changed,
    Status(&'static str),
}

use Reply::*;

/// As Lichess packs a month: many frames, a skippable one before each, and games without moves.
fn month() -> Vec<u8> {
    let text = format!("[Event \"Abandoned\"]\n[Result \"0-1\"]\n\n 0-1\n\n{EXAMPLE}");
    let frame = |part| {
        let packed = zstd::encode_all(part, 1).unwrap();
        [&b"\x50\x2A\x4D\x18\x04\0\0\0"[..], &(packed.len() as u32).to_le_bytes(), &packed].concat()
    };
    text.as_bytes().chunks(10_000).flat_map(frame).collect()
}

/// The address, and the byte from which each request asked.
fn serve(replies: &[Reply]) -> (String, Receiver<usize>) {
    let (listener, (asked, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let url = format!("http://{}/month.pgn.zst", listener.local_addr().unwrap());
    let replies = replies.to_vec();
    std::thread::spawn(move || {
        let mut stalled = vec![];
        for (reply, stream) in replies.into_iter().zip(listener.incoming()) {
            let (mut stream, mut file) = (stream.unwrap(), month());
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let range = lines.take_while(|line| !line.is_empty()).filter_map(|line| {
                line.strip_prefix("range: bytes=")?.strip_suffix('-')?.parse().ok()
            });
            let (from, total) = (range.last().unwrap_or(0), file.len());
            let _ = asked.send(from);
            let whole = format!("200 OK\r\nContent-Length: {total}");
            let (head, body) = match reply {
                Status(status) => (format!("{status}\r\nContent-Length: 0"), vec![]),
                IgnoresRange(length) => (whole, file[..length.min(total)].into()),
                Unmeasured(length) => ("200 OK".into(), file[..length.min(total)].into()),
                Changed => {
                    file[100] ^= 1;
                    (whole, file)
                }
                Chunked => {
                    let body = [format!("{total:x}\r\n").as_bytes(), &file, b"\r\n"].concat();
                    ("200 OK\r\nTransfer-Encoding: chunked".into(), body)
                }
                _ if from == total => (
                    format!("416 No\r\nContent-Range: bytes */{total}\r\nContent-Length: 0"),
                    vec![],
                ),
                Whole | BreaksAfter(_) | StallsAfter(_) => {
                    let (last, left) = (total - 1, total - from);
                    let part = format!(
                        "206 Part\r\nContent-Range: bytes {from}-{last}/{total}\r\nContent-Length: {left}"
                    );
                    let length = if let BreaksAfter(n) | StallsAfter(n) = reply { n } else { left };
                    (if from == 0 { whole } else { part }, file[from..][..length].into())
                }
            };
            let head = format!("HTTP/1.1 {head}\r\nConnection: close\r\n\r\n");
            let _ = stream.write_all(&[head.as_bytes(), &body].concat());
            if let StallsAfter(_) = reply {
                stalled.push(stream);
            }
        }
    });
    (url, requests)
}

#[test]
fn a_download_goes_on_from_where_it_stopped() {
    let folder = Folder::new();
    folder.write("month", month());
    let figures = folder.json("prepare month --out local");
    assert_eq!(figures["skipped"]["no_moves"], 1);
    let busy = Status("429 Slow down\r\nRetry-After: 0");
    let cases: [(&[Reply], &[usize]); 7] = [
        (&[Status("503 Busy"), BreaksAfter(2), BreaksAfter(9000), Whole], &[0, 0, 2, 9002]),
        (&[StallsAfter(5000), Whole], &[0, 5000]),
        (&[IgnoresRange(7000), IgnoresRange(10), IgnoresRange(usize::MAX)], &[0, 7000, 7000]),
        (&[Chunked, Whole], &[0, month().len()]),
        (&[Unmeasured(6000), Whole], &[0, 6000]),
        (&[Unmeasured(usize::MAX); 2], &[0, month().len()]),
        (&[busy, busy, busy, Whole], &[0; 4]),
    ];
    for (replies, asked) in cases {
        let (url, requests) = serve(replies);
        assert_eq!(
            folder.json(&format!("prepare {url} --out data --overwrite --timeout 2")),
            figures
        );
        assert_eq!(folder.list("data"), folder.list("local"));
        assert_eq!(requests.try_iter().collect::<Vec<_>>(), asked);
    }
    assert_eq!(
        folder.json(&format!("prepare {} --out few --games 9", serve(&[Whole]).0))["kept"],
        9
    );
}

#[test]
fn a_failed_download_is_never_taken_for_the_games() {
    let folder = Folder::new();
    let cases: [(&[Reply], &str); 4] = [
        (&[Status("404 Not Found")], "404 Not Found"),
        (&[Status("500 Oops"); 3], "gave up after 3 tries"),
        (&[BreaksAfter(30_000), Changed], "changed on the server"),
        (&[BreaksAfter(30_000), Status("403 Forbidden")], "403 Forbidden"),
    ];
    for (replies, cause) in cases {
        folder
            .refuses(&format!("prepare {} --out data --allow-truncated", serve(replies).0), cause);
        assert!(folder.list("data").is_empty());
    }
    folder.refuses("prepare lichess:october --out data", "as in lichess:2019-10");
}

#[test]
fn a_socks_proxy_is_used() {
    let (url, _) = serve(&[Whole]);
    let server = url.split('/').nth(2).unwrap().to_owned();
    let (listener, (used, uses)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let proxy = format!("socks5://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut client, _) = listener.accept().unwrap();
        // The greeting with one method, and the request for an IPv4 address, as in RFC 1928.
        for (length, reply) in [(3, &[5, 0][..]), (10, &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])] {
            client.read_exact(&mut vec![0; length]).unwrap();
            client.write_all(reply).unwrap();
        }
        used.send(()).unwrap();
        let mut server = TcpStream::connect(server).unwrap();
        let (mut from, mut to) = (client.try_clone().unwrap(), server.try_clone().unwrap());
        std::thread::spawn(move || std::io::copy(&mut from, &mut to));
        let _ = std::io::copy(&mut server, &mut client);
    });
    let folder = Folder::new();
    let mut command = folder.command(&format!("prepare {url} --out data"));
    super::succeeded(command.env_clear().env("all_proxy", proxy).output().unwrap());
    assert!(uses.try_recv().is_ok());
}
