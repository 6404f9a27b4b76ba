//! The library gives what the commands give.

use plywood::*;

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
    assert!(Player::new(2601, None).is_err());
}

#[test]
fn a_game_keeps_its_tags_and_clocks_through_pgn_and_loses_its_result_with_a_move() {
    let pgn = "[Event \"A \\\"B\\\"\"]\n[Opening \"x\"]\n[Termination \"Normal\"]\n[FEN \"k7/8/8/8/8/8/8/K6R b - - 3 40\"]\n\n\
               40... Kb7 {[%clk 0:01:02.5]} 41. Rh8 {[%clk 1:00:00]} 1-0";
    let mut game = Game::from_pgn(pgn).unwrap();
    let written = game.to_pgn();
    assert!(
        written.contains("40... Kb7 {[%clk 0:01:02.5]} 41. Rh8 {[%clk 1:00:00]} 1-0"),
        "{written}"
    );
    let again = Game::from_pgn(&written).unwrap();
    assert_eq!(
        (again.tag("event"), again.tag("Opening"), again.to_pgn()),
        (Some("A \"B\""), Some("x"), written)
    );
    assert_eq!((game.result(), game.ending(), game.moves().len()), (Some("1-0"), None, 2));
    assert_eq!(game.undo().unwrap().uci, "h1h8");
    assert_eq!((game.result(), game.tag("Termination")), (None, None));
    assert!(game.undo().is_some() && game.undo().is_none());
    assert_eq!(game.fen(), "k7/8/8/8/8/8/8/K6R b - - 3 40");
    for text in ["", "1. e4 * 1. d4 *", "1. e5 *"] {
        assert_eq!(Game::from_pgn(text).unwrap_err().kind(), ErrorKind::InvalidInput, "{text}");
    }
}

#[test]
fn an_iterator_gives_the_games_in_order_and_counts_the_rest() {
    let mut games =
        Games::from_pgn("1. e4 *\n1. e5 *\n[Site \"here\"] 1. d4 d5 0-1").iter(&Monitor::new());
    let read: Vec<_> = games.by_ref().map(Result::unwrap).collect();
    assert_eq!(read.iter().map(|game| game.moves().len()).collect::<Vec<_>>(), [1, 2]);
    assert_eq!((read[1].tag("Site"), games.tally().skipped()["illegal_move"]), (Some("here"), 1));
    let mut none = Games::from_pgn("Dear diary").iter(&Monitor::new());
    assert_eq!(none.next().unwrap().unwrap_err().kind(), ErrorKind::NoGames);
    assert!(none.next().is_none());
}

#[test]
fn cursors_batches_and_scores_have_the_bits_of_single_predictions() {
    let (model, monitor) = (Model::built_in().unwrap(), Monitor::new());
    let mut game = Games::example().iter(&monitor).next().unwrap().unwrap();
    let (condition, mut scores) = (game.condition(), model.score(&game).unwrap());
    let (mut cursor, mut games, mut expected) = (model.cursor(condition).unwrap(), vec![], vec![]);
    while let Some(played) = game.undo() {
        let prediction = cursor.predict(&game).unwrap();
        let candidate = prediction.moves.iter().find(|it| it.uci == played.uci).unwrap();
        assert!((scores.pop().unwrap().probability / candidate.probability - 1.0).abs() < 1e-6);
        if scores.len() % 9 == 0 {
            assert_eq!(prediction, model.predict_with(&game, condition).unwrap());
            games.extend([(game.clone(), condition), (game.clone(), Condition::unknown())]);
            expected.extend([prediction, model.predict_with(&game, Condition::new()).unwrap()]);
        }
    }
    let shared = model.clone();
    let batch = || shared.predict_many(games.iter().map(|it| (&it.0, it.1)), &monitor).unwrap();
    assert!(
        expected.len() > 4
            && std::thread::scope(|scope| scope.spawn(batch).join().unwrap()) == expected
    );
    let error = model
        .predict_many([1500, 0].map(|it| (&game, Condition::new().rating(it))), &monitor)
        .unwrap_err();
    assert!(error.kind() == ErrorKind::InvalidInput && error.to_string().starts_with("at index 1"));
}

#[test]
fn chances_of_the_result_are_the_movers() {
    let model = Model::built_in().unwrap();
    let outcome = |game: Result<Game, _>| {
        model.predict_with(&game.unwrap(), Condition::new()).unwrap().outcome.unwrap()
    };
    assert!(outcome(Game::from_moves("e4 Nf6 Qh5 Nxh5")).loss > 0.6);
    assert!(outcome(Game::from_moves("e4 Nf6 Qh5 Nxh5 a3")).win > 0.6);
    assert_eq!(outcome(Game::from_moves("f3 e5 g4 Qh4")).loss, 1.0);
}

#[test]
fn a_player_says_what_it_considered_and_plays_as_the_engine_does() {
    let (folder, game) = (Folder::new(), Game::from_moves("e4 e5 Nf3 Nc6").unwrap());
    let mut engine = super::engine::Engine::with(&folder, &["--elo", "1300"]);
    let mut player = Player::new(1300, None).unwrap();
    player.set_opponent(Some(1500));
    for seed in 1..=5 {
        player.set_seed(seed);
        let Decision { played, considered, .. } =
            player.decide(&game, &Limits::new(), &Monitor::new());
        assert_eq!(considered.len(), game.legal_moves().len());
        assert!((considered.iter().map(|it| it.chance).sum::<f64>() - 1.0).abs() < 1e-9);
        assert!(considered[0].winning_chances.is_some());
        let commands = format!(
            "setoption name Seed value {seed}\nsetoption name UCI_Opponent value none 1500 human x\n\
             position startpos moves e2e4 e7e5 g1f3 b8c6\ngo"
        );
        assert_eq!(engine.best(&commands), played.unwrap().uci);
    }
}

#[test]
fn every_long_job_can_be_cancelled_and_leaves_no_result() {
    let (folder, model, games) = (Folder::new(), Model::built_in().unwrap(), Games::example());
    Preparing::new(folder.path("data")).run(&games, &Monitor::new()).unwrap();
    let (stopped, csv) = (Monitor::new(), folder.path("rows.csv"));
    stopped.cancel();
    for error in [
        Scoring::new(&model).csv(Some(&csv)).run(&games, &stopped).err(),
        Rating::new(&model).run(&games, &stopped).err(),
        Annotating::new(&model).run(&games, &stopped).last().unwrap().err(),
        Sampling::new(&model).run(9, &stopped).unwrap().last().unwrap().err(),
        Fitting::new(&model, "plywood").out(folder.path("me")).run(&games, &stopped).err(),
        Preparing::new(folder.path("other")).run(&games, &stopped).err(),
        Training::new("tiny", [folder.path("data")], folder.path("run")).run(&stopped).err(),
        model.predict_many([(&Game::default(), Condition::new())], &stopped).err(),
    ] {
        assert_eq!(error.unwrap().kind(), ErrorKind::Cancelled);
    }
    assert!(folder.list("") == ["data", "games.pgn", "other"] && folder.list("other").is_empty());

    let stop = Monitor::new();
    let monitor = stop.clone().on_progress(move |progress| {
        if let Progress::Step(Step { number: 3, .. }) = progress {
            stop.cancel();
        }
    });
    let training = Training::new("tiny", [folder.path("data")], folder.path("run")).steps(5);
    let cut_short = training.run(&monitor).unwrap();
    // It is heard at the end of the next step.
    assert_eq!((cut_short.finished, cut_short.steps), (false, 4));
    assert_eq!(training.run(&Monitor::new()).unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert!(training.resume(true).run(&Monitor::new()).unwrap().finished);
    // Without a limit, only the monitor ends a search.
    assert_eq!(
        Search::new().unwrap().analyse(&Game::default(), &Limits::new(), &stopped).variations.len(),
        1
    );
}

#[test]
fn errors_have_kinds() {
    let folder = Folder::new();
    let config = include_str!("../../models/codec/config.json");
    let open = |config: &str, name: &str, bytes: &str| {
        folder.write("m/config.json", config);
        folder.write("m/model.safetensors", include_bytes!("../../models/codec/model.safetensors"));
        folder.write(&format!("m/{name}"), bytes);
        Model::open(folder.path("m")).err().map(|error| error.kind())
    };
    let newer = config.replace("\"inputs_version\": 1", "\"inputs_version\": 4");
    assert_eq!(open(&newer, "notes", ""), Some(ErrorKind::UnknownVersion));
    assert_eq!(open(config, "model.safetensors", "cut"), Some(ErrorKind::InvalidData));
    let tokenizer = include_str!("../../models/codec/tokenizer.json");
    assert_eq!(
        open(config, "tokenizer.json", &tokenizer.replace("e2e4", "e2e9")),
        Some(ErrorKind::InvalidData)
    );
    assert_eq!(open(config, "tokenizer.json", tokenizer), None);
    let model = Model::open(folder.path("m")).unwrap();
    let scoring = Scoring::new(&model);
    let kind = |scoring: Scoring, games| scoring.run(&games, &Monitor::new()).unwrap_err().kind();
    assert_eq!(kind(scoring.clone(), Games::example().player("nobody")), ErrorKind::NoGames);
    assert_eq!(
        kind(scoring.csv(Some(&folder.path("games.pgn"))), Games::example()),
        ErrorKind::AlreadyExists
    );
    assert_eq!(Games::open(folder.path("none")).err().unwrap().kind(), ErrorKind::NotFound);
    for error in [
        model.encode("e2e9").err(),
        model.decode(&[9999]).err(),
        "blitz".parse::<TimeControl>().err(),
    ] {
        assert_eq!(error.unwrap().kind(), ErrorKind::InvalidInput);
    }
}
