//! Small files that unpack to much, read under a cap on memory.
#![cfg(target_os = "linux")]

use std::io::Write;
use std::process::Command;

use super::Folder;

const CAP_KILOBYTES: u32 = 700_000;

/// Whether it succeeds, and all that it prints. The file is `piece` so many times.
fn outcome(piece: &str, count: usize) -> (bool, String) {
    let (folder, mut packer) = (Folder::new(), zstd::Encoder::new(vec![], 1).unwrap());
    (0..count).for_each(|_| packer.write_all(piece.as_bytes()).unwrap());
    folder.write("in.zst", packer.finish().unwrap());
    let script = format!("ulimit -d {CAP_KILOBYTES}; exec \"$0\" prepare in.zst --out data 2>&1");
    let mut command = Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_plywood")]).env("RAYON_NUM_THREADS", "2");
    let output = command.current_dir(folder.path("")).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{output:?}");
    (output.status.success(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn what_is_outsize_is_cut_or_refused() {
    let members: Vec<_> = (0..50_000).map(|key| format!("\"{key}\":0")).collect();
    let wide_key =
        format!("{{\"moves\":\"e4\",\"{}\":{{{}}}}}\n", "k".repeat(1 << 20), members.join(","));
    for (piece, count, succeeds, said) in [
        (wide_key, 1, true, ""),
        (
            format!("[White \"{}\"] 1. e4 *\n", "n".repeat(1 << 20)),
            800,
            true,
            "a name of over 255 bytes",
        ),
        (format!("1. e4 *{}", "\n".repeat(1 << 20)), 100, false, "lines in a row are blank"),
        ("e4 * ".repeat(1 << 20), 3, false, "holds over 100000 games"),
    ] {
        let (has_succeeded, text) = outcome(&piece, count);
        assert!(has_succeeded == succeeds && text.contains(said), "{text:.999}");
    }
}

#[test]
fn a_limit_on_the_unpacked_size_holds() {
    let packed = zstd::encode_all(super::EXAMPLE.repeat(20).as_bytes(), 1).unwrap();
    let games = plywood::Games::from_bytes("in", packed);
    let read = |most: u64| games.clone().max_unpacked(most).players(&plywood::Monitor::new());
    assert!(read(2_000_000).unwrap_err().to_string().contains("unpacks to over 2 MB"));
    assert_eq!(read(20_000_000).unwrap().1.read, 6000);
}
