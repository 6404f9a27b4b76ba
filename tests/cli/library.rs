//! The library gives what the commands give.

use plywood::{Game, Model, Player};

use super::{EXAMPLE, Folder, number};

#[test]
fn a_model_predicts_and_scores_as_the_commands_do() {
    let (folder, model, mut game) = (Folder::new(), Model::built_in().unwrap(), Game::default());
    game.play("d4 Nf6").unwrap();
    for (rating, flag) in [(None, ""), (Some(1900), " --elo 1900")] {
        let moves = serde_json::to_string(&model.predict(&game, rating).unwrap()).unwrap();
        assert!(folder.text(&format!("predict --moves d4_Nf6 --json{flag}")).contains(&moves));
    }
    folder.write(
        "few.pgn",
        format!("1. Ke2 *\n\n{}", &EXAMPLE[..EXAMPLE[9000..].find("[Event").unwrap() + 9000]),
    );
    let entropy = model.entropy(folder.path("few.pgn")).unwrap();
    assert_eq!(entropy.bits_per_ply, number(&folder.json("entropy few.pgn")["bits_per_ply"]));
    assert_eq!(entropy.skipped, 1);
    assert!(model.entropy(folder.path("none.pgn")).unwrap_err().to_string().contains("none.pgn"));
    assert!(model.predict(&game, Some(0)).is_err() && Model::open(folder.path("")).is_err());
}

#[test]
fn a_player_mates_and_then_has_no_move() {
    let mut game = Game::from_fen("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1").unwrap();
    let mut player = Player::new(2000, None).unwrap();
    player.set_seed(1);
    assert_eq!(player.choose(&game).unwrap().unwrap(), "Ra8#");
    game.play("Ra8").unwrap();
    assert_eq!((player.choose(&game).unwrap(), game.result()), (None, Some("1-0")));
    assert!(Player::new(2401, None).is_err());
}
