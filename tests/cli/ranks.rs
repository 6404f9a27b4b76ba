//! Several processes under `mpirun`.

#[cfg(not(feature = "mpi"))]
#[test]
fn a_build_without_mpi_says_how_to_get_it() {
    let folder = super::train::prepared();
    let mut train = folder.command("train tiny --data data --out run");
    let output = train.env("OMPI_COMM_WORLD_SIZE", "2").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("--features mpi"));
    assert!(!output.status.success() && folder.list("run").is_empty());
}

#[test]
fn independent_runs_under_srun_train_alone() {
    let folder = super::train::prepared();
    let mut train = folder.command("train tiny --data data --out run --steps 1");
    super::succeeded(train.env("SLURM_STEP_NUM_TASKS", "4").output().unwrap());
}

#[cfg(feature = "mpi")]
mod with_mpi {
    use std::process::{Command, Stdio};
    use std::time::Duration;

    use crate::train::{SIGHT, TINY, assert_alike, logged, prepared};
    use crate::{Folder, number, succeeded};

    /// Each rank leaves its process id in `pid-RANK`, and finds its rank in `$RANK`.
    fn mpirun(folder: &Folder, ranks: usize, arguments: &str) -> Command {
        let script =
            format!("RANK=$OMPI_COMM_WORLD_RANK; echo $$ > pid-$RANK; exec \"$0\" {arguments}");
        let mut command = Command::new("mpirun");
        command
            .current_dir(folder.path(""))
            .args(["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"])
            .args(["--timeout", "200", "-n", &ranks.to_string()])
            .args(["sh", "-c", &script, env!("CARGO_BIN_EXE_plywood")])
            .stdin(Stdio::null());
        command
    }

    #[test]
    fn ranks_learn_as_one_does() {
        let folder = prepared();
        let few_games = TINY.replace("plies_per_step = 1024", "plies_per_step = 90");
        let mut cases = vec![
            (TINY.into(), 2, ""),
            (format!("{TINY}{SIGHT}"), 2, ""),
            (few_games.clone(), 3, " --plain"),
        ];
        if cfg!(feature = "cuda") {
            cases.push((few_games + "validation_games = 2", 3, " --device cuda:0 --precision f32"));
        }
        for (config, ranks, flags) in cases {
            folder.write("c.toml", config);
            let train =
                format!("train c.toml --data data --steps 10 --overwrite --threads 1{flags}");
            let alone = folder.json(&format!("{train} --out one"));
            let output = mpirun(&folder, ranks, &format!("{train} --out many --json")).output();
            let together: serde_json::Value =
                serde_json::from_str(&succeeded(output.unwrap())).unwrap();
            assert_alike(&folder, ["one", "many"], 1e-3);
            let [alone, together] = [alone, together].map(|it| number(&it["validation_bits"]));
            assert!((alone - together).abs() < 1e-3, "{alone} {together}");
        }
    }

    #[test]
    fn a_killed_rank_stops_the_job_and_it_resumes_to_the_same_bits() {
        let folder = prepared();
        let train = |rest| format!("train tiny --data data --steps 100 --threads 1 --out {rest}");
        succeeded(mpirun(&folder, 2, &train("whole")).output().unwrap());
        let mut job = mpirun(&folder, 2, &train("run")).stderr(Stdio::null()).spawn().unwrap();
        while folder.list("run/checkpoints").is_empty() && job.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(2));
        }
        let second = String::from_utf8(folder.read("pid-1")).unwrap();
        Command::new("kill").args(["-KILL", second.trim()]).status().unwrap();
        assert_eq!(job.wait().unwrap().code(), Some(128 + 9));
        assert!(!folder.path("run/model.safetensors").exists());
        succeeded(mpirun(&folder, 2, &train("run --resume")).output().unwrap());
        assert!(folder.read("run/model.safetensors") == folder.read("whole/model.safetensors"));
        assert_eq!(logged(&folder, "run", "loss"), logged(&folder, "whole", "loss"));
    }

    #[test]
    fn a_signal_to_mpirun_leaves_a_checkpoint() {
        let folder = prepared();
        let train = "train tiny --data data --steps 9999999 --threads 1 --out run";
        let mut job = mpirun(&folder, 2, train).stderr(Stdio::piped()).spawn().unwrap();
        while folder.list("run/checkpoints").is_empty() && job.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(2));
        }
        Command::new("kill").args(["-USR1", &job.id().to_string()]).status().unwrap();
        let notes = String::from_utf8(job.wait_with_output().unwrap().stderr).unwrap();
        assert!(notes.contains("--resume"), "{notes}");
    }

    #[test]
    fn an_error_on_one_rank_ends_them_all() {
        let folder = prepared();
        folder.text("prepare games.pgn --out data0");
        folder.text("prepare games.pgn --out data1 --games 100");
        folder.text("train tiny --data data --out taken --steps 1");
        for (arguments, cause) in [
            ("--data data$RANK --out run", "rank 1: its data differs"),
            ("--data data --out taken", "rank 0: taken holds a run already"),
        ] {
            let output = mpirun(&folder, 2, &format!("train tiny {arguments}")).output().unwrap();
            let message = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.code() == Some(1) && message.contains(cause), "{message}");
        }
    }
}
