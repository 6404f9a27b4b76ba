//! A player that meets the same opponent again.

use plywood::{Game, Limits, Monitor, Player, Side};

use super::Folder;

fn seeded(rating: u16, seed: u64) -> Player {
    let mut player = Player::new(rating, None).unwrap();
    player.set_seed(seed);
    player
}

/// The first plays White. Also gives the levels at which it played.
fn play(players: [&mut Player; 2], plies: usize) -> (Game, Vec<Option<u16>>) {
    let (mut game, mut levels) = (Game::default(), vec![]);
    while game.result().is_none() && game.moves().len() < plies {
        let side = usize::from(game.turn() == Side::Black);
        let decision = players[side].decide(&game, &Limits::new().nodes(3000), &Monitor::new());
        levels.extend((side == 0 && !levels.contains(&decision.level)).then_some(decision.level));
        game.play_uci(&decision.played.unwrap().uci).unwrap();
    }
    (game, levels)
}

#[test]
fn an_adaptive_player_nears_its_opponent_between_games_and_remembers_them_by_name() {
    let folder = Folder::new();
    let bot = |opponent| {
        let mut bot = seeded(1700, 1);
        bot.set_adaptive(true);
        bot.set_memory_folder(Some(&folder.path("memory")));
        bot.set_opponent_name(opponent);
        bot
    };
    for seed in 0..3 {
        let mut bot = bot("Ann");
        let (before, (game, levels)) = (bot.rating(), play([&mut bot, &mut seeded(800, seed)], 60));
        assert_eq!(levels, [before]);
        bot.end_game(Some(&game)).unwrap();
    }
    assert!(bot("ANN").rating() < Some(1200) && bot("Ben").rating() == Some(1700));
    let file = format!("memory/{}", folder.list("memory")[0]);
    folder.write(&file, "{");
    let mut bot = bot("Ann");
    let game = play([&mut bot, &mut seeded(800, 0)], 6).0;
    assert!(bot.end_game(Some(&game)).unwrap_err().to_string().contains(".json"));
    assert_eq!(folder.read(&file), b"{");
}

#[test]
fn a_lost_opening_is_not_repeated_against_that_opponent() {
    let mut bot = seeded(1500, 2);
    let mut opening = |opponent, result| {
        bot.new_game();
        bot.set_opponent_name(opponent);
        let mut game = play([&mut bot, &mut seeded(1500, 3)], 12).0;
        game.set_tags(&[("Result", result)]).unwrap();
        bot.end_game(Some(&game)).unwrap();
        game.moves()
    };
    let first = opening("Ann", "1-0");
    assert_eq!(opening("Ann", "0-1"), first);
    let second = opening("Ann", "0-1");
    assert!(second != first && second[..2] == first[..2]);
    assert!(![&first, &second].contains(&&opening("Ann", "1-0")));
    assert_eq!(opening("Ben", "1-0"), first);
}
