use super::{Folder, number, succeeded};

#[test]
fn entropy_agrees_with_a_calculation_from_predict() {
    let folder = Folder::new();
    let moves = ["e4", "c5", "Nf3", "d6", "Bb5+", "Bd7", "O-O", "h5"];
    let tags = "[White \"w\"][WhiteElo \"2210\"][BlackElo \"2050\"][TimeControl \"300+3\"]";
    folder.write("one.pgn", format!("{tags} {} 1-0", moves.join(" ")));
    for (condition, flags) in [
        ("ratings", " --white-elo 2210 --black-elo 2050 --time-control 300+3"),
        ("tier", " --tier A"),
        ("none", ""),
    ] {
        let by_ply: Vec<(f64, usize, usize)> = (0..moves.len())
            .map(|ply| {
                let prediction =
                    folder.json(&format!("predict --moves _{}{flags}", moves[..ply].join("_")));
                let legal = prediction["moves"].as_array().unwrap();
                assert!(legal.is_sorted_by(
                        |a, b| number(&a["probability"]) >= number(&b["probability"])
                    ));
                let rank = legal.iter().position(|legal| legal["san"] == moves[ply]).unwrap();
                (-number(&legal[rank]["probability"]).log2(), rank, legal.len())
            })
            .collect();
        for (flags, first, step) in [("", 0, 1), (" --from-ply 4", 3, 1), (" --player W", 0, 2)] {
            let counted: Vec<_> = by_ply.iter().skip(first).step_by(step).collect();
            let mean = |of: &dyn Fn(&(f64, usize, usize)) -> f64| {
                counted.iter().map(|ply| of(ply)).sum::<f64>() / counted.len() as f64
            };
            let figures = folder.json(&format!("entropy one.pgn --condition {condition}{flags}"));
            for (key, expected) in [
                ("plies", counted.len() as f64),
                ("bits_per_ply", mean(&|ply| ply.0)),
                ("perplexity", mean(&|ply| ply.0).exp2()),
                ("top1", mean(&|ply| f64::from(ply.1 < 1))),
                ("top5", mean(&|ply| f64::from(ply.1 < 5))),
                ("uniform_bits_per_ply", mean(&|ply| (ply.2 as f64).log2())),
            ] {
                assert!(
                    (number(&figures[key]) - expected).abs() < 1e-5,
                    "{condition}{flags}: {key}"
                );
            }
        }
    }
}

#[test]
fn entropy_scores_long_unrated_games_whole_and_slices_add_up() {
    let folder = Folder::new();
    folder.write(
        "long.pgn",
        "Nf3 Nf6 Ng1 Ng8 ".repeat(100) + "*\n[FEN \"k7/8/8/8/8/8/7R/K7 b - - 0 70\"] Kb8 *",
    );
    folder.text("prepare games.pgn --out data");
    folder.text("train tiny --data data --out blind --steps 5");
    for model in ["", " --model blind"] {
        let figures =
            folder.json(&format!("entropy long.pgn --condition mixture --unmasked{model}"));
        assert_eq!(figures["plies"], 401);
        for slices in
            ["by_tier", "by_rating", "by_phase"].map(|key| figures[key].as_array().unwrap())
        {
            let bits: f64 = slices
                .iter()
                .map(|slice| number(&slice["plies"]) * number(&slice["bits_per_ply"]))
                .sum();
            assert!((bits / 401.0 - number(&figures["bits_per_ply"])).abs() < 1e-9);
        }
        let mask_cost =
            number(&figures["unmasked_bits_per_ply"]) - number(&figures["bits_per_ply"]);
        assert!(
            model.is_empty() || (mask_cost > 1.0 && number(&figures["illegal_probability"]) > 0.5)
        );
    }
}

#[test]
fn one_seed_gives_one_output_on_any_instructions_and_threads() {
    let folder = Folder::new();
    for arguments in [
        "sample --games 3 --seed 5 --elo 1500 --max-plies 30",
        "entropy games.pgn --games 1 --json",
    ] {
        let expected = folder.text(arguments);
        for (instructions, threads) in [("portable", 2), ("avx2", 1)] {
            let mut command = folder.command(&format!("{arguments} --threads {threads}"));
            assert_eq!(
                succeeded(command.env("PLYWOOD_SIMD", instructions).output().unwrap()),
                expected
            );
        }
    }
    let moves = |seed| {
        folder.text(&format!("sample --seed {seed}")).split_once("\n\n").unwrap().1.to_owned()
    };
    assert_ne!(moves(1), moves(2));
}

#[test]
fn sampled_games_keep_their_opening_and_are_valid_pgn() {
    let folder = Folder::new();
    let games = folder.text("sample --games 6 --seed 1 --elo 2100 --moves 1._e4_e7e5_2.Ke2");
    assert_eq!(games.matches("\n1. e4 e5 2. Ke2 ").count(), 6);
    folder.write("sampled.pgn", games);
    let figures = folder.json("prepare sampled.pgn --out data --keep all");
    assert_eq!([&figures["kept"], &figures["tier_a"]], [6, 6]);
    assert!(folder.text("sample --moves f3_e5_g4_Qh4").contains("2. g4 Qh4# 0-1"));
    assert!(
        folder
            .text("sample --fen k7/8/8/8/8/8/7R/K7_b_-_-_149_90")
            .contains("[EndedBy \"75-move rule\"]")
    );
    let mated = folder.json("predict --moves f3_e5_g4_Qh4");
    assert_eq!(mated["game_over"], "checkmate");
    assert_eq!([&mated["outcome"]["0-1"], &mated["result_next"]["0-1"]], [1.0, 1.0]);
}

#[test]
fn bad_positions_and_models_get_clear_errors() {
    let folder = Folder::new();
    folder.refuses("predict --moves e4_e4", "\"e4\" is illegal at black's move 1");
    folder.refuses("predict --fen 8/8/8/8/8/8/8/8_w", "not a position of standard chess");
    folder.refuses("sample --temperature hot", "TEMPERATURE:LAST_PLY");
    folder.refuses("predict --model nowhere", "not a model folder");
    let config = include_str!("../../models/default/config.json");
    let weights = include_bytes!("../../models/default/model.safetensors");
    folder.write("m/config.json", config);
    folder.write("m/model.safetensors", &weights[..weights.len() / 2]);
    folder.refuses("predict --model m", "damaged or cut off");
    folder.write("m/model.safetensors", weights);
    assert_eq!(folder.text("predict --model m"), folder.text("predict"));
    folder.write("m/config.json", config.replace("\"format_version\": 3", "\"format_version\": 9"));
    folder.refuses("predict --model m", "format version 9");
    let unchecked: String = config.lines().filter(|it| !it.contains("checksum")).collect();
    folder.write("m/config.json", unchecked.replacen("\"width\": ", "\"width\": 2", 1));
    folder.refuses("predict --model m", "model");
}
