use std::io::{Cursor, Write};

use serde_json::json;

use super::{EXAMPLE, Folder, succeeded};

fn archives() -> [(&'static str, Vec<u8>); 4] {
    let bytes = EXAMPLE.as_bytes();
    let (first, second) = bytes.split_at(bytes.len() / 2);
    let skippable = b"\x50\x2A\x4D\x18\x02\0\0\0ab".to_vec();
    let zst =
        [skippable, zstd::encode_all(first, 1).unwrap(), zstd::encode_all(second, 1).unwrap()];
    let mut gz = flate2::write::GzEncoder::new(vec![], flate2::Compression::fast());
    let mut bz2 = bzip2::write::BzEncoder::new(vec![], bzip2::Compression::fast());
    let mut zip = zip::ZipWriter::new(Cursor::new(vec![]));
    zip.start_file("__MACOSX/._games.pgn", zip::write::SimpleFileOptions::default()).unwrap();
    zip.start_file("in/games.PGN", zip::write::SimpleFileOptions::default()).unwrap();
    for writer in [&mut gz as &mut dyn Write, &mut bz2, &mut zip] {
        writer.write_all(bytes).unwrap();
    }
    [
        ("g.pgn.zst", zst.concat()),
        ("g.pgn.gz", gz.finish().unwrap()),
        ("g.pgn.bz2", bz2.finish().unwrap()),
        ("g.zip", zip.finish().unwrap().into_inner()),
    ]
}

#[test]
fn every_container_gives_the_same_shards() {
    let folder = Folder::new();
    folder.text("prepare games.pgn --out plain --threads 1");
    for (name, bytes) in archives() {
        folder.write(&format!("{name}.d/{name}"), bytes);
        folder.write(&format!("{name}.d/.DS_Store"), [0, 0, 0, 1]);
        folder.write(&format!("{name}.d/notes.txt"), "e4 is best");
        folder.write(&format!("{name}.d/notes.zst"), zstd::encode_all(&b"Hello"[..], 1).unwrap());
        #[cfg(unix)]
        std::os::unix::fs::symlink("gone", folder.path(&format!("{name}.d/.#a.pgn"))).unwrap();
        folder.text(&format!("prepare {name}.d --out found --overwrite"));
        let input = std::fs::File::open(folder.path(&format!("{name}.d/{name}"))).unwrap();
        succeeded(
            folder.command("prepare - --out piped --overwrite").stdin(input).output().unwrap(),
        );
        // A shard's name holds its checksum.
        assert_eq!(
            [folder.list("found"), folder.list("piped")],
            [folder.list("plain"), folder.list("plain")]
        );
    }
}

#[test]
fn a_cut_off_archive_is_an_error_unless_allowed() {
    let folder = Folder::new();
    let whole = folder.json("prepare games.pgn --out data")["read"].as_u64().unwrap();
    let before = folder.list("data");
    for (name, bytes) in archives() {
        folder.write(name, &bytes[..bytes.len() * 4 / 5]);
        folder.refuses(&format!("prepare {name} --out data --overwrite"), "cut off");
        assert_eq!(folder.list("data"), before);
        let figures =
            folder.json(&format!("prepare {name} --out part --overwrite --allow-truncated"));
        assert!((2..whole).contains(&figures["read"].as_u64().unwrap()), "{name}");
        assert_eq!(figures["skipped"]["truncated"], 1, "{name}");
    }
    assert_eq!(folder.list("part").len(), before.len());

    let mut stored = zip::ZipWriter::new(Cursor::new(vec![]));
    let options = zip::write::SimpleFileOptions::default();
    stored.start_file("a.pgn", options.compression_method(zip::CompressionMethod::Stored)).unwrap();
    stored.write_all(EXAMPLE.as_bytes()).unwrap();
    folder.write("stored.zip", &stored.finish().unwrap().into_inner()[..5000]);
    folder.write("early.bz2", &archives()[2].1[..100]);
    let figures =
        folder.json("prepare stored.zip early.bz2 --out part --overwrite --allow-truncated");
    assert_eq!(figures["skipped"]["truncated"], 2);
}

#[test]
fn input_without_games_is_an_error() {
    let folder = Folder::new();
    folder.write("empty.pgn", "");
    folder.write("prose.pgn", "No chess today.\n");
    folder.write("unrated.pgn", "1. e4 e5 *");
    folder.write("none/notes.txt", "");
    folder.refuses("prepare games.pgn empty.pgn --out data", "empty.pgn: no game found");
    folder.refuses("entropy prose.pgn", "prose.pgn: no game found");
    folder.refuses("prepare unrated.pgn --out data --keep tiers", "--keep all");
    folder.refuses("prepare none --out data", "no PGN file");
    folder.refuses("prepare . --out .", "one of the inputs");
    folder.refuses("prepare missing.pgn --out data", "missing.pgn");
    folder.refuses("train tiny --data data --out run", "no shards.json");
}

#[test]
fn the_filter_counts_each_reason_and_obeys_its_flags() {
    let folder = Folder::new();
    let game = |rating: &str, time: &str, tags: &str, moves: &str| {
        format!(
            "[WhiteElo \"{rating}\"][BlackElo \"2100\"][TimeControl \"{time}\"]{tags} {moves} *\n"
        )
    };
    let hurried = "e4 {[%clk 0:00:05]} e5 {[%clk 0:01:00]} d4 {[%clk 0:00:04]} d5 {[%clk 0:00:01]}";
    let games = [
        game("2000", "300", "[White \"Ann\"]", hurried),
        game("1510", "40/7200:3600", "", "e4"),
        game("1509", "600", "[Black \"ann\"]", "e4"),
        game("?", "600", "", "e4"),
        game("2000", "600", "[WhiteTitle \"BOT\"][Black \"Ann\"]", "e4"),
        game("2000", "600", "[Termination \"Rules infraction\"]", "e4"),
        game("2000", "600", "", ""),
        game("2000", "600", "", "e5"),
        game("2000", "600", "", &"Nf3 Nf6 Ng1 Ng8 ".repeat(51)),
    ];
    folder.write("mixed.pgn", games.concat());
    let prepare =
        |flags: &str| folder.json(&format!("prepare mixed.pgn --out data --overwrite {flags}"));
    let figures = prepare("--keep tiers --min-clock 10");
    let skipped = json!({"below_tiers": 1, "no_rating": 1, "bot": 1, "cheating": 1, "no_moves": 1, "illegal_move": 1, "too_long": 1});
    assert_eq!(figures["skipped"], skipped);
    assert_eq!(
        ["read", "kept", "plies", "tier_a", "tier_b", "unscored_plies"]
            .map(|key| figures[key].clone()),
        [9, 2, 5, 1, 1, 1]
    );
    for (flags, kept) in [
        ("--keep all", 5),
        ("--keep tiers --min-rating 1509", 3),
        ("--keep tiers --max-plies 204", 3),
        ("--keep tiers --min-time 7201", 1),
        ("--player ANN", 3),
    ] {
        assert_eq!(prepare(flags)["kept"], kept, "{flags}");
    }
    assert_eq!(prepare("--keep tiers --strong-rating 1510")["tier_a"], 2);
    let warnings =
        folder.command("prepare mixed.pgn --out data --overwrite").output().unwrap().stderr;
    assert!(
        String::from_utf8(warnings)
            .unwrap()
            .contains("mixed.pgn:8: skipped (illegal_move): \"e5\"")
    );
}

#[test]
fn held_out_shards_score_as_their_pgn_does_and_damage_is_noticed() {
    let folder = Folder::new();
    folder.text("prepare games.pgn --out data --keep all --validation 1");
    assert_eq!(folder.json("entropy data --games 8"), folder.json("entropy games.pgn --games 8"));
    let shard = format!("data/{}", folder.list("data")[1]);
    let mut bytes = folder.read(&shard);
    bytes[500] ^= 1;
    folder.write(&shard, bytes);
    folder.refuses("entropy data", "damaged");
}

#[test]
fn an_interrupted_run_looks_unfinished_and_a_rerun_keeps_its_shards() {
    let folder = Folder::new();
    let games = EXAMPLE.repeat(50);
    let (packed, prepare) =
        (zstd::encode_all(games.as_bytes(), 1).unwrap(), "prepare g --shard-size 1");
    let interrupt = |out: &str| {
        folder.write("g", [&packed[..], &packed[..100]].concat());
        folder.refuses(&format!("{prepare} --out {out}"), "cut off");
        folder.write("g", [&packed[..], &packed[..]].concat());
    };
    interrupt("data");
    folder.refuses("train tiny --data data --out run", "did not finish");
    folder.refuses("entropy data", "did not finish");
    let first = folder.path(&format!("data/{}", folder.list("data")[0]));
    let written = || std::fs::metadata(&first).unwrap().modified().unwrap();
    let before = written();
    let mut resumed = folder.json(&format!("{prepare} --out data"));
    assert!(resumed["resumed_games"].as_u64().unwrap() > 8000 && written() == before);
    resumed["resumed_games"] = json!(0);
    assert_eq!(resumed, folder.json(&format!("{prepare} --out whole")));
    assert_eq!(folder.list("data"), folder.list("whole"));

    interrupt("flags");
    let output = folder.command(&format!("{prepare} --out flags --min-clock 1")).output().unwrap();
    let notes = String::from_utf8_lossy(&output.stderr);
    assert!(notes.contains("starting over") && !notes.contains("keeping"), "{notes}");
    interrupt("size");
    assert_ne!(folder.json("prepare g --shard-size 2 --out size")["resumed_games"], 0);
    interrupt("fewer");
    assert_eq!(folder.json(&format!("{prepare} --out fewer --games 7"))["kept"], 7);
    interrupt("changed");
    folder.write("g", games.replacen("plywood", "another", 1));
    folder.refuses(&format!("{prepare} --out changed"), "not those that the interrupted run read");
    assert_eq!(folder.json(&format!("{prepare} --out changed"))["resumed_games"], 0);
}

#[test]
fn a_threshold_that_is_given_holds_whatever_is_kept() {
    let folder = Folder::new();
    let game = |(rating, time, moves)| {
        format!("[WhiteElo \"{rating}\"][BlackElo \"2500\"][TimeControl \"{time}\"] {moves} *\n")
    };
    let games = [(1200, 600, "e4"), (1900, 60, "e4"), (2100, 600, "e4 e5"), (2300, 600, "e4")];
    folder.write("four.pgn", games.map(game).concat());
    for (flags, skipped) in [
        ("--keep all --min-rating 1800", json!({ "low_rating": 1 })),
        ("--keep all --min-time 180", json!({ "too_fast": 1 })),
        ("--keep all --max-plies 1", json!({ "too_long": 1 })),
        ("--keep tiers --min-rating 1100", json!({ "below_tiers": 1 })),
        ("--keep tiers --min-rating 2200", json!({ "low_rating": 3 })),
    ] {
        assert_eq!(
            folder.json(&format!("prepare four.pgn --out data --overwrite {flags}"))["skipped"],
            skipped,
            "{flags}"
        );
    }
    assert_eq!(folder.json("book build four.pgn --out book --min-rating 2000")["kept"], 2);
}
