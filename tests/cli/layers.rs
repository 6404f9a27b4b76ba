//! The layout that docs/architecture.md describes.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// What a front end may use beside the public names: plumbing, the maintainers' jobs, the home folder
/// and the protocol.
const BESIDE_THE_LIBRARY: [&str; 5] = ["app::", "base::", "dev::", "home::", "play::uci::"];

/// Each file under `src`, with the paths after `crate::` in its code. Tests may use anything.
fn uses() -> Vec<(String, BTreeSet<String>)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let files = files.filter(|path| {
        path.is_file()
            && !path.to_string_lossy().ends_with("tests.rs")
            && !path.ends_with("testing.rs")
    });
    let of_file = |path: std::path::PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let code: String =
            code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        let paths = code
            .split("crate::")
            .skip(1)
            .map(|rest| rest.split([';', '(', ')']).next().unwrap().to_owned());
        (path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/"), paths.collect())
    };
    files.map(of_file).collect()
}

fn first_part(path: &str) -> &str {
    path.split([':', '/', '.']).next().unwrap()
}

#[test]
fn each_folder_uses_only_those_above_it() {
    let order: Vec<_> = (include_str!("../../src/lib.rs").lines())
        .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'))
        .collect();
    let rank = |name| order.iter().position(|&it| it == name);
    let uses = uses();
    assert!(uses.iter().filter(|it| !it.1.is_empty()).count() > 100);
    for (file, paths) in &uses {
        let Some(own) = rank(first_part(file)) else { continue };
        for path in paths {
            let is_allowed = match (order[own], rank(first_part(path))) {
                // Any other name is of the public library.
                ("app", None) => true,
                ("app", _) => BESIDE_THE_LIBRARY.iter().any(|it| path.starts_with(it)),
                ("search", Some(used)) => used <= own && order[used] != "model",
                (_, used) => used.is_some_and(|used| used <= own),
            };
            assert!(is_allowed, "{file} uses {path}");
        }
        let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(file));
        assert!(order[own] == "app" || !text.unwrap().contains("clap::"), "{file} uses clap");
    }
}

#[test]
fn a_released_version_of_the_inputs_reads_no_logic_that_may_change() {
    let allowed = [
        "base::lanes::vectorised",
        "base::locked",
        "chess::Line",
        "model::kernels::words",
        "model::Condition",
        "model::inputs::",
        "chess::vocab",
        "chess::{Line, vocab}",
    ];
    let frozen: Vec<_> =
        uses().into_iter().filter(|it| it.0.starts_with("model/inputs/v")).collect();
    assert!(frozen.len() > 10);
    for (file, paths) in frozen {
        for path in paths {
            assert!(allowed.iter().any(|it| path.starts_with(it)), "{file} uses {path}");
        }
        let text =
            fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(&file))
                .unwrap();
        for call in text.split("line.").skip(1) {
            let is_plain = ["position_at(", "moves()", "clock(", "is_number_unknown()", "\n"]
                .iter()
                .any(|it| call.starts_with(it));
            assert!(is_plain, "{file} asks a line for {call:.20}");
        }
    }
}
