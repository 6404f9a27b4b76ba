//! The facts that training keeps beside the shards.

use super::Folder;
use super::train::{SIGHT, TINY, prepared};

fn stores(folder: &Folder) -> Vec<String> {
    let names = folder.list("data").into_iter().filter(|name| name.ends_with(".facts"));
    names.map(|name| format!("data/{name}")).collect()
}

#[test]
fn they_change_no_weight_whether_new_read_damaged_or_out_of_reach() {
    let folder = prepared();
    folder.write("c.toml", TINY.replace("[data]", "[data]\nwithout_history = 0.2") + SIGHT);
    let train = |flags: &str| {
        let notes = folder
            .notes(&format!("train c.toml --data data --out run --steps 4 --overwrite {flags}"));
        (folder.read("run/model.safetensors"), notes.contains("facts were not stored"))
    };
    let expected = train("--stored-facts 0");
    assert!(!expected.1 && stores(&folder).is_empty());

    assert!(train("--stored-facts 0.00005") == expected);
    let [store] = &stores(&folder)[..] else { panic!("{:?}", stores(&folder)) };
    assert!((1..=50_000).contains(&folder.read(store).len()));

    assert!(train("--seed 0") == expected);
    let (whole, written) =
        (folder.read(store), || folder.path(store).metadata().unwrap().modified().unwrap());
    let before = written();
    assert!(whole.len() > 50_000 && train("--stored-facts 1") == expected && written() == before);

    let mut damaged = whole[..whole.len() / 2].to_vec();
    damaged.iter_mut().step_by(97).filter(|byte| **byte != 0).for_each(|byte| *byte ^= 0x55);
    folder.write(store, damaged);
    assert!(train("--stored-facts 1") == expected && folder.read(store) == whole);

    std::fs::remove_file(folder.path(store)).unwrap();
    std::fs::create_dir(folder.path(store)).unwrap();
    assert!(train("--stored-facts 1") == (expected.0, true));
    folder.refuses("train c.toml --data data --out other --stored-facts=-1", "0 GB or more");
}

#[test]
fn they_go_with_their_shard_and_a_moves_only_model_has_none() {
    let folder = prepared();
    folder.write("c.toml", TINY.to_owned() + SIGHT);
    folder.text("train tiny --data data --out moves --steps 1");
    assert!(stores(&folder).is_empty());
    folder.text("train c.toml --data data --out run --steps 1");
    folder.text("prepare games.pgn --out data --overwrite --validation 0.03");
    assert_eq!(stores(&folder).len(), 1);
    folder.write("data/train-notes.facts", "mine");
    folder.text("prepare games.pgn --out data --overwrite --validation 0.5");
    assert_eq!(stores(&folder), ["data/train-notes.facts"]);
}
