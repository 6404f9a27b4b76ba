//! The later versions of the inputs from training to use, and the correction of `--think`.

use super::train::{SIGHT, TINY, prepared};
use super::{Folder, number, succeeded};

fn with_inputs(version: u32) -> String {
    TINY.replace("[model]", &format!("[model]\ninputs_version = {version}"))
        + SIGHT
        + "thinking_time = true"
}

#[test]
fn a_model_grows_into_version_3_resumes_to_the_same_bits_and_packs_archives() {
    let folder = prepared();
    folder.write("small.toml", format!("{TINY}{SIGHT}"));
    folder.write("large.toml", with_inputs(3).replace("[output]", "[output]\nstorage = \"u8\""));
    folder.text("train small.toml --data data --out small --steps 4");
    let train = "train large.toml --data data --from small --steps 6 --out";
    folder.text(&format!("{train} whole"));
    folder.text(&format!("{train} paused --stop-at 3"));
    folder.text(&format!("{train} paused --resume"));
    assert!(folder.read("paused/model.safetensors") == folder.read("whole/model.safetensors"));
    folder.refuses("train small.toml --data data --from whole --out back", "it may only add");

    assert!(folder.json("predict --model small").get("thinking_time").is_none());
    let times = folder.json("predict --model whole")["thinking_time"].clone();
    let chances = times.as_array().unwrap().iter().map(|bin| number(&bin["probability"]));
    assert!((chances.sum::<f64>() - 1.0).abs() < 1e-5);
    folder.write("one.pgn", "1. e4 {[%clk 0:03:00]} e5 {[%clk 0:02:00]} 2. Nf3 {[%clk 0:02:58]} *");
    folder.text("compress one.pgn packed --model whole");
    assert_eq!(folder.text("decompress packed - --model whole").as_bytes(), folder.read("one.pgn"));
}

#[test]
fn a_model_thinks_once_it_has_a_correction_and_until_its_weights_change() {
    let folder = prepared();
    folder.write("c.toml", with_inputs(2));
    folder.text("train c.toml --data data --out run --steps 3");
    for command in ["predict", "sample", "entropy games.pgn", "annotate games.pgn"] {
        folder.refuses(&format!("{command} --model run --think"), "run cannot think");
    }
    folder.text(
        "tune think --model run --data data --plies 1500 --passes 30 --out run/think.safetensors",
    );
    let figures = folder.json("entropy data --games 3 --model run --think --against run");
    assert!(number(&figures["against"]["gain"]) > 0.1, "{figures}");

    folder.text("train c.toml --data data --out run --steps 2 --overwrite");
    folder.refuses("predict --model run --think", "cannot think");
    folder.write("run/think.safetensors", "junk");
    folder.refuses("predict --model run", "think.safetensors: not a correction");
}

#[test]
fn the_correction_is_a_runs_last_stage_and_a_resumed_run_makes_it_up() {
    let folder = prepared();
    folder.write(
        "c.toml",
        with_inputs(3) + "\n[correction]\nshare = 0.5\nmost_plies = 300\npasses = 2",
    );
    let notes = folder.notes("train c.toml --data data --out run --steps 3");
    assert!(notes.contains("training the correction on 300 plies"), "{notes}");
    let correction = folder.read("run/think.safetensors");
    // The first release's runs have no record, and their configs have changed since.
    for name in ["run/think.safetensors", "run/run.json"] {
        std::fs::remove_file(folder.path(name)).unwrap();
    }
    folder.text("train --resume --data data --out run");
    assert!(folder.read("run/think.safetensors") == correction);
    assert!(!folder.notes("train --resume --out run").contains("correction"));
}

#[test]
fn a_small_nnue_comes_nearer_to_the_searchs_evaluation() {
    let folder = Folder::new();
    let [early, later] = [2, 150].map(|steps| {
        number(
            &folder
                .json(&format!("tune small-nnue games.pgn --steps {steps} --out nnue --overwrite"))
                ["error"],
        )
    });
    assert!(later < 0.7 * early, "{early} {later}");
}

#[test]
fn every_command_thinks_alike_on_any_instructions() {
    let folder = Folder::new();
    let tags = "[WhiteElo \"2200\"][BlackElo \"2200\"][TimeControl \"600\"]";
    folder.write("one.pgn", format!("{tags} e4 e5 Nf3 Nc6 Bc4 Nd4 Nxe5 *"));
    let [plain, thought] = ["", " --think"].map(|flag| {
        let moves = folder.json(&format!("predict --elo 2200 --moves e4_e5_Nf3_Nc6_Bc4_Nd4{flag}"));
        let played = moves["moves"].as_array().unwrap().iter().find(|it| it["san"] == "Nxe5");
        let bits = -number(&played.unwrap()["probability"]).log2();
        let scored = folder.json(&format!("entropy one.pgn --from-ply 7{flag}"));
        let notes = folder.json(&format!("annotate one.pgn --nodes 0{flag}"));
        for other in [&scored["bits_per_ply"], &notes["games"][0]["moves"][6]["bits"]] {
            assert!((number(other) - bits).abs() < 1e-4, "{flag}: {other} {bits}");
        }
        bits
    });
    assert!((plain - thought).abs() > 0.005);
    let sample = "sample --games 3 --seed 1 --temperature 1 --max-plies 50";
    let games = folder.text(&format!("{sample} --think"));
    let mut portable = folder.command(&format!("{sample} --think --threads 1"));
    assert_eq!(succeeded(portable.env("PLYWOOD_SIMD", "portable").output().unwrap()), games);
    assert_ne!(folder.text(sample), games);
}

#[test]
fn a_ply_is_told_the_clocks_before_it_and_not_the_one_after() {
    let folder = Folder::new();
    let bits = |[white, black, after]: [&str; 3], flags: &str| {
        let tags = "[WhiteElo \"1500\"][BlackElo \"1500\"][TimeControl \"300\"]";
        let clocked =
            format!("Bc4 {{[%clk 0:{white}]}} Nf6 {{[%clk 0:{black}]}} Ng5 {{[%clk 0:{after}]}}");
        folder.write("one.pgn", format!("{tags} e4 e5 Nf3 Nc6 {clocked} 1-0"));
        number(&folder.json(&format!("entropy one.pgn --from-ply 7{flags}"))["bits_per_ply"])
    };
    for flags in ["", " --think"] {
        let usual = bits(["04:00", "00:50", "03:59"], flags);
        assert_eq!(bits(["04:00", "00:50", "00:01"], flags), usual);
        assert_ne!(bits(["00:09", "00:50", "00:01"], flags), usual);
        let told = "--elo 1500 --time-control 300 --moves e4_e5_Nf3_Nc6_Bc4_Nf6 --clocks 240,50";
        let moves = folder.json(&format!("predict {told}{flags}"))["moves"].clone();
        let played = moves.as_array().unwrap().iter().find(|it| it["san"] == "Ng5").unwrap();
        assert!((number(&played["probability"]).log2() + usual).abs() < 1e-5);
    }
    folder.refuses("predict --elo 900 --clocks 10,-1", "as in 95,12.5");
    folder.refuses("predict --clocks 10,10", "--time-control");
}

#[test]
fn a_prolific_players_games_can_teach_the_opponents_moves_alone() {
    let folder = Folder::new();
    let game = |number| format!("[White \"busy\"][Black \"p{number}\"] 1. a4 h5 2. b3 *\n");
    folder.write("odd.pgn", (0..3000).map(game).collect::<String>());
    folder.text("prepare odd.pgn --out data --keep all --validation 0");
    let chances = |name: &str, cap: &str| {
        folder.write("c.toml", TINY.replace("[data]", &format!("[data]\n{cap}")) + SIGHT);
        folder.text(&format!("train c.toml --data data --out {name} --steps 4"));
        [("_", "a4"), ("a4", "h5")].map(|(moves, next)| {
            let moves = folder.json(&format!("predict --model {name} --moves {moves}"))["moves"].clone();
            number(&moves.as_array().unwrap().iter().find(|it| it["san"] == next).unwrap()["probability"])
        })
    };
    let (all, capped) = (chances("all", ""), chances("capped", "scored_games_per_player = 1"));
    assert!(capped[0] < all[0] / 2.0 && capped[1] > all[1] / 2.0, "{all:?} {capped:?}");
}
