//! The engine, spoken to line by line, and the commands around the search.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position};

use super::{Folder, number};

pub const ENGINE: &str = env!("CARGO_BIN_EXE_plywood-uci");

pub struct Engine {
    process: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Engine {
    pub fn start(folder: &Folder) -> Self {
        Self::with(folder, &[])
    }

    pub fn with(folder: &Folder, flags: &[&str]) -> Self {
        let mut command = Command::new(ENGINE);
        command
            .args(flags)
            .current_dir(folder.path(""))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        Self { lines: BufReader::new(process.stdout.take().unwrap()).lines(), process }
    }

    /// All that it says, up to a line that begins with `last`.
    pub fn ask(&mut self, commands: impl AsRef<[u8]>, last: &str) -> String {
        let input = self.process.stdin.as_mut().unwrap();
        input.write_all(&[commands.as_ref(), b"\n"].concat()).unwrap();
        let mut said = String::new();
        loop {
            let line =
                self.lines.next().unwrap_or_else(|| panic!("it ended after {said}")).unwrap();
            said += &format!("{line}\n");
            if line.starts_with(last) {
                return said;
            }
        }
    }

    pub fn best(&mut self, commands: &str) -> String {
        let said = self.ask(commands, "bestmove");
        assert!(said.lines().rev().nth(1).unwrap().contains(" score "), "{said}");
        said.lines().last().unwrap().split(' ').nth(1).unwrap().into()
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let status = self.process.wait().unwrap();
        assert!(status.success() || std::thread::panicking());
    }
}

fn is_legal(moves: &[&str]) -> bool {
    let play = |at: Chess, word: &&str| {
        let played = word.parse::<UciMove>().ok()?.to_move(&at).ok()?;
        at.play(played).ok()
    };
    moves.iter().try_fold(Chess::default(), play).is_some()
}

#[test]
fn bad_input_is_named_and_the_engine_lives_on() {
    let folder = Folder::new();
    let mut engine = Engine::start(&folder);
    for (command, cause) in [
        (&b"xyzzy\xFF"[..], "unknown command"),
        (b"setoption name hASH value 0", "Hash must be from 1"),
        (b"setoption name UCI_ShowWDL value perhaps", "true or false"),
        (b"setoption name Colour value red", "unknown option Colour"),
        (b"setoption name SyzygyPath value ./syzygy/", "no Syzygy files"),
        (b"setoption name EvalFile value games.pgn", "games.pgn: not an evaluation"),
        (b"setoption name OrderingFile value missing", "missing: cannot read"),
        (b"position startpos moves e2e4 e2e4", "e2e4 is illegal"),
        (b"position fen 8/8/8/8/8/8/8/8 w - - 0 1", "not a position of standard chess"),
        (b"position", "needs startpos or fen"),
        (&vec![b'x'; 3 << 20], "unknown command"),
    ] {
        let said = engine.ask([command, b"\r\nisready"].concat(), "readyok");
        assert!(said.starts_with("info string") && said.contains(cause), "{said}");
    }
    engine.ask("position startpos moves e2e4\nisready", "readyok");
    for go in [
        "wtime 900 btime -15",
        "wtime 1 btime 1",
        "wtime 900",
        "btime 9000000",
        "depth x",
        "nodes 0",
        "depth 2 searchmoves a1a8",
    ] {
        assert!(is_legal(&["e2e4", &engine.best(&format!("go {go}"))]), "{go}");
    }
    assert_eq!(engine.best("position startpos moves f2f3 e7e5 g2g4 d8h4\ngo depth 1"), "0000");
    assert_eq!(engine.best("position startpos moves f2f3 e7e5 g2g4 0000 0000\ngo depth 1"), "d8h4");
}

#[test]
fn no_move_comes_from_a_position_other_than_the_guis() {
    let folder = Folder::new();
    let mut engine = Engine::start(&folder);
    for (position, cause) in [
        ("fen 8/8/8/8/8/8/8/7K b - - 0 1", "missing king"),
        ("fen 8/8/9 b", "not a FEN"),
        ("startpos moves d2d4 d7d4 c2c4", "d7d4 is illegal"),
        ("startpos d2d4", "needs startpos or fen"),
    ] {
        engine.ask(format!("position startpos\nposition {position}\nisready"), "readyok");
        let said = engine.ask("go depth 1", "bestmove");
        assert!(said.contains(cause) && said.ends_with("bestmove 0000\n"), "{said}");
    }
    let said = engine.ask("position fen 6k1/8/8/8/8/8/8/4K2R w KQkq e6 0 9;\nisready", "readyok");
    assert!(said.contains("rights Qkq") && said.contains("e6"), "{said}");
    assert_eq!(engine.best("go depth 1 searchmoves e1g1"), "e1g1");
    let composed = "position fen 7k/8/8/8/8/NNNNN3/PPPPPPPP/K7 b - - 0 1";
    assert!(engine.best(&format!("{composed}\ngo depth 2")).starts_with("h8"));
}

#[test]
fn a_new_search_takes_the_place_of_one_that_was_never_stopped() {
    let folder = Folder::new();
    let mut engine = Engine::start(&folder);
    for go in ["ponder wtime 9000 btime 9000", "infinite"] {
        engine.ask(format!("position startpos\ngo {go}"), "info depth 1");
        assert!(is_legal(&["a2a3", &engine.best("position startpos moves a2a3\ngo depth 2")]));
        assert_eq!(engine.ask("isready", "readyok"), "readyok\n");
    }
}

#[test]
fn an_open_ended_search_answers_only_when_told_and_ends_with_the_input() {
    let folder = Folder::new();
    let mut engine = Engine::start(&folder);
    for (go, end) in
        [("infinite", "stop"), ("ponder depth 1", "ponderhit"), ("ponder movetime 1", "stop")]
    {
        engine.ask(format!("go {go}"), "info depth 1");
        assert!(!engine.ask("isready", "readyok").contains("bestmove"));
        assert!(engine.ask(end, "bestmove").contains("bestmove "));
    }
    engine.ask("go infinite", "info depth 1");
}

/// A change that is meant to alter the search brings a new count, and a match that justifies it.
#[test]
fn the_benchmarks_node_count_is_pinned_and_the_same_with_any_instructions() {
    let folder = Folder::new();
    let nodes = number(&folder.json("bench search --depth 7")["nodes"]);
    assert_eq!(nodes, 77_492.0);
    let mut portable = folder.command("bench search --depth 7");
    let said = super::succeeded(portable.env("PLYWOOD_SIMD", "portable").output().unwrap());
    assert!(said.starts_with(&format!("{nodes} nodes")), "{said}");
    let wider = folder.json("bench search --depth 7 --without late-move-reductions,null-move");
    assert!(number(&wider["nodes"]) > nodes);
}

#[test]
fn a_suite_is_judged_by_moves_and_by_exact_mates() {
    let folder = Folder::new();
    let rook = "k7/8/2K5/8/8/8/8/7R w - -";
    let suite = format!(
        "{rook} bm #2;\n{rook} dm 3; id \"slow\";\n{rook} bm Kb6 Kc7;\n{rook} am Kb6 Kc7;\n"
    );
    folder.write("suite.epd", &suite);
    let figures = folder.json("solve suite.epd --nodes 20000");
    let failed = [0, 1].map(|index| figures["failed"][index]["name"].as_str().unwrap());
    assert_eq!((number(&figures["solved"]), failed), (2.0, ["slow", "suite.epd:4"]));
    folder.write("suite.epd", format!("{suite}{rook} bm Qh8;"));
    folder.refuses("solve suite.epd", "suite.epd:5: \"Qh8\" is not a legal move");
}

#[test]
fn tuning_writes_weights_that_the_search_takes_whatever_the_threads() {
    let folder = Folder::new();
    let evaluation = "tune evaluation games.pgn --real-rounds 1 --rounds 1 --round-games 600 --nodes 10 --passes 1";
    let ordering = "tune ordering games.pgn --positions 4 --nodes 20000";
    let search = "tune search games.pgn --pairs 130 --nodes 100";
    for (command, name) in
        [(evaluation, "evaluation"), (ordering, "ordering"), (search, "parameters")]
    {
        folder.text(&format!("{command} --out {name} --threads 1"));
        folder.text(&format!("{command} --out {name}2 --threads 3 --overwrite"));
        assert!(folder.read(name) == folder.read(&format!("{name}2")), "{name}");
        folder.refuses(&format!("{command} --out {name}"), "--overwrite");
        folder.refuses(&format!("{command} --out games.pgn --overwrite"), "replace an input");
        let nodes =
            |flags: &str| folder.json(&format!("bench search --depth 6{flags}"))["nodes"].clone();
        assert_ne!(nodes(&format!(" --{name} {name}")), nodes(""));
    }
}

#[test]
fn a_search_tuning_that_is_killed_resumes_to_the_same_values() {
    let (folder, tune) = (Folder::new(), "tune search games.pgn --pairs 200 --nodes 100");
    let mut run = folder.command(&format!("{tune} --out cut --threads 1")).spawn().unwrap();
    while !folder.path("cut").exists() && run.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    run.kill().unwrap();
    run.wait().unwrap();
    folder.refuses(
        &format!("{tune} --out cut --resume --seed 1"),
        "--pairs 200 --nodes 100 --seed 0",
    );
    assert_eq!(
        folder.json(&format!("{tune} --out cut --resume")),
        folder.json(&format!("{tune} --out whole"))
    );

    let mut engine = Engine::start(&folder);
    folder.write("odd", r#"{"format_version": 1, "values": {"hope": 1}}"#);
    let said = engine.ask("setoption name ParametersFile value odd\nisready", "readyok");
    assert!(said.contains("there is no parameter hope"), "{said}");
}

#[test]
fn twins_learn_from_the_same_kept_games_with_and_without_a_pawn_network() {
    let folder = Folder::new();
    let tune = |flags: &str| {
        format!("tune evaluation games.pgn --real-rounds 0 --rounds 1 --self-play kept {flags}")
    };
    let positions = |flags: &str| folder.json(&tune(flags))["rounds"][0]["positions"].clone();
    folder.refuses(&tune("--round-games 0 --out with"), "needs earlier games");
    assert_eq!(
        positions("--round-games 20 --nodes 20 --out with"),
        positions("--round-games 0 --pawn-network false --out without")
    );
    let hit_rate = |name: &str| {
        folder.json(&format!("bench search --depth 3 --evaluation {name}"))["pawn_cache_hit_rate"]
            .as_f64()
    };
    assert!(hit_rate("with").is_some_and(|rate| rate > 0.5) && hit_rate("without").is_none());
    folder.write("kept/000000.games", &folder.read("kept/000000.games")[..100]);
    folder.refuses(&tune("--round-games 0 --out third"), "000000.games");
}
