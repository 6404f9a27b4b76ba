//! What is never replaced, and what is only when told.

use std::fs::File;

use super::Folder;
use super::train::prepared;

#[test]
fn another_programs_files_are_never_replaced() {
    let folder = prepared();
    let games: String = (1..=12)
        .map(|day| format!("[White \"Ann\"][Date \"2024.01.{day}\"] 1. e4 e5 *\n"))
        .collect();
    folder.write("ann.pgn", games);
    for (file, command) in [
        ("a/config.json", "train tiny --data data --steps 1 --out a"),
        ("b/config.json", "fit ann.pgn --player Ann --out b"),
        ("c/shards.json", "prepare games.pgn --out c"),
        ("d/metrics.jsonl", "train tiny --data data --steps 1 --out d"),
        ("e.csv", "entropy ann.pgn --csv e.csv"),
        ("f.html", "review ann.pgn --player Ann --html f.html"),
        ("g.book", "book build ann.pgn --out g.book"),
        ("h.plyz", "compress ann.pgn h.plyz"),
    ] {
        folder.write(file, "{\"theirs\": true}");
        folder.refuses(&format!("{command} --overwrite"), "never replaced");
        assert_eq!(folder.read(file), b"{\"theirs\": true}");
    }
    let refusal = plywood::Model::built_in().unwrap().save(folder.path("a")).unwrap_err();
    assert!(refusal.to_string().contains("never replaced"));
    folder.refuses("prepare games.pgn --out data", "--overwrite");
    folder.text("prepare games.pgn --out data --overwrite");
}

#[test]
fn no_input_is_replaced_however_it_is_named() {
    let folder = Folder::new();
    plywood::Model::built_in().unwrap().save(folder.path("model")).unwrap();
    folder.write("all/one.csv", "moves\ne4\n");
    for command in [
        "entropy all --csv all/one.csv",
        "entropy - --csv all/one.csv",
        "predict --positions - --out all/one.csv",
        "predict --positions all --out all/one.csv",
        "entropy all --model model --csv model/config.json",
        "compress games.pgn model/model.safetensors --model model",
    ] {
        let mut command = folder.command(&format!("{command} --overwrite"));
        let output =
            command.stdin(File::open(folder.path("all/one.csv")).unwrap()).output().unwrap();
        assert!(
            String::from_utf8_lossy(&output.stderr).contains("would replace an input"),
            "{command:?}"
        );
    }
}

#[test]
fn a_changed_file_of_a_model_is_refused_unless_its_checksum_is_taken_out() {
    let folder = Folder::new();
    plywood::Model::built_in().unwrap().save(folder.path("model")).unwrap();
    let mut correction = folder.read("model/think.safetensors");
    let (whole, last) = (correction.clone(), correction.len() - 4);
    correction[last] ^= 1;
    folder.write("model/think.safetensors", correction);
    folder.refuses("predict --model model --think", "checksum does not match");
    folder.write("model/think.safetensors", whole);
    for (file, old, new) in [("config.json", "1510", "1511"), ("calibration.json", "600", "601")] {
        let path = format!("model/{file}");
        let edited = String::from_utf8(folder.read(&path)).unwrap().replacen(
            &format!(" {old},"),
            &format!(" {new},"),
            1,
        );
        folder.write(&path, &edited);
        folder.refuses("predict --model model", "checksum does not match");
        folder.write(&path, super::unchecked(edited.as_bytes()).replace(new, old));
        folder.text("predict --model model");
    }
}

#[test]
fn a_file_of_ours_to_which_a_user_has_added_is_theirs() {
    let folder = Folder::new();
    folder.write("one.pgn", "[Black \"Ann\"] 1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0\n");
    let review = "review one.pgn --player Ann --drills d.pgn --overwrite";
    (0..2).for_each(|_| drop(folder.text(review)));
    folder.write("d.pgn", [folder.read("d.pgn"), "1. d4 d5 *\n".into()].concat());
    folder.refuses(review, "never replaced");
    folder.write("backup.tar", "names PLYZ");
    folder.refuses("compress one.pgn backup.tar --overwrite", "never replaced");
}

#[cfg(unix)]
#[test]
fn a_private_file_stays_private_and_a_link_stays_a_link() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new();
    folder.text("entropy games.pgn --games 2 --csv a.csv");
    std::fs::set_permissions(folder.path("a.csv"), PermissionsExt::from_mode(0o600)).unwrap();
    symlink("a.csv", folder.path("b.csv")).unwrap();
    let before = folder.read("a.csv");
    folder.text("entropy games.pgn --games 1 --csv b.csv --overwrite");
    assert!(folder.path("b.csv").is_symlink() && folder.read("a.csv").len() < before.len());
    assert_eq!(folder.path("a.csv").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
