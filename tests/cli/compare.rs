//! Several models on the same games.

use super::number;
use super::train::prepared;

#[test]
fn groups_of_seeds_widen_the_interval_and_single_models_say_that_they_do_not() {
    let folder = prepared();
    for (run, seed) in [("a", 1), ("b", 2), ("c", 3)] {
        folder.text(&format!("train tiny --data data --out {run} --steps 5 --seed {seed}"));
    }
    let (pair, against) = (
        folder.json("compare data --model a b"),
        folder.json("entropy data --model b --against a"),
    );
    let near = |one, other| (number(one) - number(other)).abs() < 1e-9;
    assert!(near(&pair["groups"][1]["bits_per_ply"], &against["bits_per_ply"]));
    assert!(near(&pair["groups"][1]["gain"], &against["against"]["gain"]));
    assert!(
        pair["seed_spread"].is_null()
            && folder.text("compare data --model a b").contains("left out")
    );
    let grouped = folder.json("compare data --model a --model rest=b,c");
    assert!(grouped["groups"][1]["name"] == "rest" && number(&grouped["seed_spread"]) > 0.0);
    let [low, high] = [0, 1].map(|end| number(&grouped["groups"][1]["gain_interval"][end]));
    assert!(high - low > 2.0 * 12.7 * number(&grouped["seed_spread"]));
    folder.refuses("compare data --model a", "needs two");
    folder.refuses("compare data --model a a", "two groups are named a");
    folder.refuses("compare data --model a x=b,d", "--model x=b,d: d: not a model folder");
}

#[test]
fn a_given_rating_takes_the_place_of_the_tags() {
    let folder = super::Folder::new();
    let bits = |flags: &str| {
        number(&folder.json(&format!("entropy games.pgn --games 10{flags}"))["bits_per_ply"])
    };
    // The first example games are of two players rated 1550.
    assert!(bits(" --elo 1550") == bits("") && bits(" --elo 2600") > bits(""));
}
