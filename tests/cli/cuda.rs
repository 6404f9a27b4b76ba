//! The CUDA kernels against the CPU. With the feature, these tests need a card or a stand-in for one.

#[cfg(not(feature = "cuda"))]
#[test]
fn a_build_without_the_kernels_says_how_to_get_them() {
    super::Folder::new().refuses("bench gpu", "--features cuda");
}

#[cfg(feature = "cuda")]
mod with_cuda {
    use crate::train::{TINY, assert_alike, logged, prepared};
    use crate::{Folder, number};

    /// Heads of 24, 4 and 144 columns, a context shorter than a game, and a table of 2-byte ids.
    const ODD: &str = "
[model]
inputs_version = 2
width = 48
layers = 1
heads = 2
mlp_width = 32
context = 20
[model.sight]
glance = { width = 16, layers = 1, heads = 4, mlp_width = 16 }
shortlist = 5
study = { width = 144, layers = 1, heads = 1, mlp_width = 16 }
thinking_time = true
[data]
plies_per_step = 90
without_history = 0.3
[output]
log_steps = 1
validation_games = 1
";

    fn moves_only() -> String {
        let config = TINY.replace("plies_per_step = 1024", "plies_per_step = 150");
        config.replace("log_steps = 10", "log_steps = 1\nvalidation_games = 2")
    }

    #[test]
    fn odd_shapes_get_the_gradients_of_the_cpu() {
        let folder = Folder::new();
        // Wider than a block of threads can take in one round.
        let wide =
            moves_only().replace("width = 32", "width = 2064").replace("layers = 2", "layers = 0");
        for config in [ODD, &wide] {
            folder.write("c.toml", config);
            let figures = folder.json("bench gpu c.toml --minutes 0.00001");
            let [single, half] =
                [0, 1].map(|at| number(&figures["gradients"][at]["gradient_error"]));
            assert!(single < 2e-5 && (1e-3..0.03).contains(&half), "{figures}");
        }
    }

    #[test]
    fn a_run_moves_between_the_cpu_and_a_card() {
        let adamw = moves_only() + "[optimizer]\nkind = 'adamw'\nclip = 0.0";
        for config in [ODD, &moves_only(), &adamw] {
            let folder = prepared();
            folder.write("c.toml", config);
            let train =
                |rest: &str| folder.json(&format!("train c.toml --data data --steps 6 {rest}"));
            let exact = train("--out cpu");
            train("--out moved --stop-at 1");
            train("--out moved --resume --stop-at 4 --device cuda --precision f32");
            let moved = train("--out moved --resume");
            assert_alike(&folder, ["cpu", "moved"], 2e-4);
            assert!(
                (number(&exact["validation_bits"]) - number(&moved["validation_bits"])).abs()
                    < 2e-4
            );
        }
    }

    #[test]
    fn a_run_in_small_batches_tracks_the_cpu_and_resumes_to_the_same_bits() {
        let folder = prepared();
        folder.write("c.toml", moves_only());
        let train = |rest: &str| {
            let mut command = folder.command(&format!("train c.toml --data data --steps 4 {rest}"));
            let output = command.args(["--set", "data.plies_per_batch=60"]).output().unwrap();
            let notes = String::from_utf8(output.stderr).unwrap();
            assert!(output.status.success(), "{notes}");
            notes
        };
        train("--out cpu");
        assert!(train("--out whole --device cuda").contains("in bf16; batches of 60 plies"));
        train("--out halves --device cuda --stop-at 2");
        train("--out halves --device cuda --resume");
        assert_alike(&folder, ["cpu", "whole"], 0.02);
        assert_ne!(logged(&folder, "cpu", "loss"), logged(&folder, "whole", "loss"));
        assert!(folder.read("whole/model.safetensors") == folder.read("halves/model.safetensors"));
    }

    #[test]
    fn the_built_in_model_scores_and_predicts_as_on_the_cpu() {
        let folder = Folder::new();
        folder.write("t.csv", "moves,elo,move\ne4 e5,1200,Nf3\ne4 e4,1500,\nf3 e5 g4 Qh4,900,\nd4,9999,\nd4 d5 c4,2200,e6\n");
        let answers = |flags: &str| {
            let bits =
                folder.json(&format!("entropy games.pgn --games 2{flags}"))["bits_per_ply"].clone();
            let table = folder.text(&format!("predict --positions t.csv --json{flags}"));
            let rows: Vec<serde_json::Value> =
                table.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
            (number(&bits), rows)
        };
        let (exact_bits, exact) = answers("");
        for (precision, tolerance) in [("f32", 1e-5), ("bf16", 0.02)] {
            let (bits, rows) = answers(&format!(" --device cuda --precision {precision}"));
            assert!(
                bits != exact_bits && (bits - exact_bits).abs() < tolerance,
                "{bits} {exact_bits}"
            );
            assert!((0..5).all(|row| rows[row]["error"] == exact[row]["error"]));
            for (row, key) in
                [(0, "move_probability"), (2, "loss"), (4, "move_probability"), (4, "win")]
            {
                assert!(
                    (number(&rows[row][key]) - number(&exact[row][key])).abs() < tolerance,
                    "{row} {key}"
                );
            }
        }
    }

    #[test]
    fn a_card_that_is_not_there_is_named() {
        Folder::new()
            .refuses("entropy games.pgn --device cuda:99", "cuda:99: there is no such card");
    }
}
