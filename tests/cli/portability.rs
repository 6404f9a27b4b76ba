//! Other shells and systems: patterns, completions, closed pipes and full disks.

use std::process::Stdio;

use super::{EXAMPLE, Folder};

const WRITERS: [&str; 7] = [
    "predict",
    "sample --max-plies 2",
    "entropy games.pgn --games 1",
    "annotate games.pgn --games 1 --nodes 0",
    "book show",
    "completions bash",
    "prepare games.pgn --out data",
];

#[test]
fn patterns_that_the_shell_left_alone_are_expanded() {
    let folder = Folder::new();
    for name in ["my games [1]/a.pgn", "my games [1]/b.pgn", "my games [1]/.c.pgn"] {
        folder.write(name, EXAMPLE);
    }
    assert_eq!(folder.json("prepare my_games_[1]/*.pgn --out data_1")["read"], 600);
    folder.text("train tiny --data data_? --out run --steps 1");
    folder.refuses("entropy my*/?.pgn --csv my_games_[1]/b.pgn --overwrite", "replace an input");
    folder.refuses("entropy nothing*.pgn", "nothing*.pgn");
}

#[test]
fn shells_get_completions_and_people_a_version() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(folder.text(&format!("completions {shell}")).contains("shard-size"), "{shell}");
    }
    assert_eq!(folder.text("--version").trim(), concat!("plywood ", env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let folder = Folder::new();
    for arguments in WRITERS {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        let status = folder.command(arguments).stdout(closed()).stderr(closed()).status().unwrap();
        assert!(status.success(), "{arguments}: {status}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let folder = Folder::new();
    for arguments in WRITERS {
        let full = std::fs::File::create("/dev/full").unwrap();
        let output = folder.command(arguments).stdout(full).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains("No space"), "{message}");
    }
}
