use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::practice::{DAY, Practice};
use super::records::Kind;
use super::*;
use crate::base::{Error, ErrorKind, Monitor};
use crate::chess::{Game, Side};
use crate::data::{Games, MoveTree, Source};
use crate::play::{CasualClock, CasualGame};
use crate::review::Puzzle;

const START: u64 = 1_800_000_000;

/// A home whose clock moves only when it is told to.
struct Tried {
    home: Home,
    seconds: Arc<AtomicU64>,
    folder: TempDir,
}

impl Tried {
    fn of(folder: TempDir, seconds: Arc<AtomicU64>) -> Self {
        let (home, shared) =
            (Home::open(folder.path(), Model::built_in().unwrap()).unwrap(), seconds.clone());
        let clock =
            Box::new(move || SystemTime::UNIX_EPOCH + Duration::from_secs(shared.load(Relaxed)));
        Self { home: Home { clock, ..home }, seconds, folder }
    }

    fn new() -> Self {
        Self::of(tempfile::tempdir().unwrap(), Arc::new(START.into()))
    }

    fn restarted(self) -> Self {
        Self::of(self.folder, self.seconds)
    }

    fn wait(&self, seconds: u64) {
        self.seconds.fetch_add(seconds, Relaxed);
    }

    fn import(&self, pgn: &str, account: &str) -> u64 {
        self.home
            .import(&Games::from_pgn(pgn), Whose::Account(account.into()), &Monitor::new())
            .unwrap()
    }

    fn opponents(&self, among: Value) -> String {
        let found = self.home.search(&serde_json::from_value(among).unwrap(), 0).unwrap();
        found.games.iter().map(|it| &it.opponent).join(" ")
    }

    fn due(&self) -> usize {
        self.home.queue(&Wish::default()).unwrap().due
    }

    /// The next card's id and difficulty.
    fn next(&self) -> (String, Option<u16>) {
        let card = self.home.queue(&Wish::default()).unwrap().card.unwrap();
        (card.id, card.difficulty)
    }

    fn answer(&self, card: &str, moves: &str) -> Value {
        json!(
            self.home
                .answer(card, &moves.split_whitespace().map(Into::into).collect_vec())
                .unwrap()
        )
    }
}

fn kind<T>(result: Result<T>) -> ErrorKind {
    result.err().unwrap().downcast_ref::<Error>().unwrap().kind()
}

fn game(white: &str, black: &str, day: u8, moves: &str) -> String {
    format!(
        "[White \"{white}\"]\n[Black \"{black}\"]\n[WhiteElo \"1200\"]\n[BlackElo \"1000\"]\n\
         [Date \"2024.03.{day:02}\"]\n[TimeControl \"300\"]\n\n{moves}\n\n"
    )
}

const MATED: &str = "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0";

#[test]
fn an_import_adds_what_is_new_of_every_account_and_is_searched_and_exported() {
    let (it, first) = (
        Tried::new(),
        game("Ann", "Émile", 1, "1. e4 {mine} c5 1-0") + &game("Bo", "ann", 2, MATED),
    );
    assert_eq!([it.import(&first, "ANN"), it.import(&first, "Ann")], [2, 0]);
    let later = first
        + &game("Ann2", "Cy", 3, "1. d4 *")
        + &game("Di", "Ann", 4, "1. c4 1/2-1/2")
        + &game("x", "y", 5, MATED);
    assert_eq!(it.import(&later, "Ann2"), 2);
    assert_eq!(it.opponents(json!({})), "Di Cy Bo Émile");
    assert_eq!(it.opponents(json!({"text": "sicil ÉMI"})), "Émile");
    assert_eq!(it.opponents(json!({"color": "black", "result": "lost", "speed": "blitz"})), "Bo");
    assert_eq!(it.opponents(json!({"text": "%' OR 1 --"})), "");
    let overview = it.home.overview().unwrap();
    assert_eq!((overview.games, overview.rating, overview.accounts.len()), (4, Some(1000), 2));

    let (text, last) = it.home.export(0).unwrap().unwrap();
    assert!(text.contains("{mine}") && it.home.export(last).unwrap().is_none());
    assert_eq!(it.import(&text, "Ann"), 0);
    let own = it.home.own_games(&Among::default(), 9, None).unwrap().games();
    assert_eq!(own.iter(&Monitor::new()).count(), 4);
    it.home.forget("ann").unwrap();
    assert_eq!(it.opponents(json!({})), "Cy");
    let strangers = Games::from_pgn(game("x", "y", 5, MATED));
    assert_eq!(
        kind(it.home.import(&strangers, Whose::Account("z".into()), &Monitor::new())),
        ErrorKind::NoGames
    );
}

#[test]
fn an_import_from_lichess_asks_only_for_what_it_may_lack() {
    let (it, listener) = (Tried::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}/api/games/user/Ann", listener.local_addr().unwrap());
    let line = |day: u8| json!({"id": day.to_string(), "createdAt": day, "variant": "standard", "pgn": game("Ann", "Bo", day, MATED)});
    let answer = move |days: &[u8]| {
        let (mut stream, body) = (
            listener.accept().unwrap().0,
            days.iter().map(|&it| format!("{}\n", line(it))).join(""),
        );
        let request = BufReader::new(&stream)
            .lines()
            .map(Result::unwrap)
            .take_while(|it| !it.is_empty())
            .join("\n");
        write!(
            stream,
            "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        request
    };
    let server = std::thread::spawn(move || [&[20, 1][..], &[31, 30]].map(answer));
    let import = || {
        let mut games = it.home.games_on_lichess("Ann").unwrap();
        let Source::Remote(remote) = &mut games.sources[0] else { unreachable!() };
        remote.url = url.clone();
        it.home.import(&games, Whose::Account("Ann".into()), &Monitor::new()).unwrap()
    };
    // As if a fetch had been cut short.
    let days = [30, 20].map(|day| chrono::NaiveDate::from_ymd_opt(2024, 3, day).unwrap());
    it.home.database.write(|db| fetched::Fetched::reach(db, "ann", days.into_iter())).unwrap();
    assert_eq!([import(), import()], [2, 2]);
    let requests = server.join().unwrap();
    // The end of 20 March 2024, and the start of 29 February.
    assert!(
        requests[0].contains("true&until=1710979200000 ")
            && requests[1].contains("true&since=1709164800000 ")
    );
    assert!(it.home.overview().unwrap().accounts[0].is_on_lichess);
}

#[test]
fn a_clock_runs_through_a_restart_and_a_lost_game_joins_the_others() {
    let (it, clock) = (Tried::new(), Some(CasualClock { base: 600, increment: 0 }));
    let start = CasualGame::new(&Game::default(), Side::White, clock).unwrap();
    let id = &it.home.start_game(start, None, false).unwrap().0;
    it.home.act(id, &Action::Move("a3".into()), None).unwrap();
    it.home.reply(id, false, &Monitor::new()).unwrap();
    it.wait(100);
    let it = it.restarted();
    assert_eq!(it.home.played_game(id).unwrap().spent.as_secs(), 100);
    assert_eq!(it.home.overview().unwrap().games, 0);
    it.wait(500);
    assert_eq!(it.home.overview().unwrap().games, 1);
    assert_eq!(it.opponents(json!({"result": "lost", "speed": "rapid"})), "plywood");

    assert!(it.home.act(id, &Action::Takeback, None).unwrap().game.ending.is_none());
    let kept = it.home.search(&Among::default(), 0).unwrap().games.remove(0);
    assert!(kept.played.unwrap() != *id && kept.plies == 2);
    assert_eq!(it.import(&it.home.export(0).unwrap().unwrap().0, "You"), 0);
    it.home.delete_collected_game(kept.id).unwrap();
    assert_eq!(it.home.played_games().unwrap().len(), 1);
}

#[test]
fn pauses_grow_with_answers_that_are_due_and_with_no_other() {
    let (mut practice, mut now, mut days) = (Practice::default(), START, vec![]);
    for _ in 0..4 {
        practice = practice.after(true, now);
        let early = practice.after(true, now + 60).after(true, practice.due - 1);
        assert_eq!(
            (early.due, early.streak, early.tries),
            (practice.due, practice.streak, practice.tries + 2)
        );
        days.push((practice.due - now).div_ceil(DAY));
        now = practice.due;
    }
    assert!(days[0] == 3 && days.windows(2).all(|it| it[1] > 2 * it[0]), "{days:?}");
    let missed = practice.after(false, now - DAY);
    assert!(missed.is_due(now - DAY) && missed.streak == 0);
    assert_eq!(
        (missed.after(false, now - DAY).after(true, now - DAY).due + DAY - now).div_ceil(DAY),
        1
    );
}

#[test]
fn a_drill_is_one_card_in_all_reviews_and_comes_again_when_it_is_due() {
    let it = Tried::new();
    it.import(&game("Bo", "Ann", 1, MATED), "Ann");
    let review = || it.home.review_own_games(&Among::default(), None, &Monitor::new()).unwrap();
    let (reviews, card) = ([review(), review()], it.next().0);
    let motif = |name: &str| {
        it.home.queue(&Wish { motif: Some(name.into()), ..Wish::default() }).unwrap().cards
    };
    assert_eq!((it.due(), motif("mateIn1"), motif("fork")), (1, 1, 0));
    let missed = it.answer(&card, "a6");
    assert!(
        missed["good"] == false
            && missed["mistake"]["explanation"].as_str().unwrap().contains("Qxf7#")
    );
    assert!(missed["found"]["elo"] == 1000 && missed["found"]["share"].as_f64() > Some(0.5));
    assert_eq!((it.due(), it.answer(&card, "g6")["good"].as_bool(), it.due()), (1, Some(true), 0));
    assert_eq!(it.answer(&card, "g6")["was_due"], false);
    it.wait(DAY / 2);
    assert_eq!(it.due(), 0);
    it.wait(DAY / 2);
    assert_eq!((it.due(), it.home.drills(&reviews[0]).unwrap()[0].tries), (1, 3));
    assert!(it.home.cards_as_pgn().unwrap().contains("3... g6\n{3... Nf6 allows mate"));
    for (review, left) in reviews.iter().zip([1, 0]) {
        it.home.delete_review(review).unwrap();
        assert_eq!(it.due(), left);
    }
}

#[test]
fn puzzles_take_several_moves_follow_the_results_and_are_ten_a_day() {
    let fork =
        Puzzle::new("r5k1/5pp1/7p/3N4/8/7P/5PPK/8 b - - 0 30", "a8c8 d5e7 g8f8 e7c8").unwrap();
    let difficulties = |answer: &str| {
        let it = Tried::new();
        it.import(&game("Ann", "Bo", 1, MATED), "Ann");
        for difficulty in (600..2000).step_by(50) {
            let mut puzzle = fork.clone();
            (puzzle.id, puzzle.difficulty) = (difficulty.to_string(), difficulty);
            it.home.database.write(|db| cards::add_puzzle(db, 1, &puzzle)).unwrap();
        }
        assert_eq!((it.due(), it.answer(&it.next().0, "Ne7+")), (10, json!({"reply": "g8f8"})));
        let solve = |_| {
            let (card, difficulty) = it.next();
            assert_eq!(it.answer(&card, answer)["good"], answer.ends_with("c8"));
            difficulty.unwrap()
        };
        let seen = (0..10).map(solve).collect_vec();
        let left = it.due();
        it.wait(DAY);
        (seen[0], seen[9], left, it.due())
    };
    let (solved, missed) = (difficulties("Ne7+ Nxc8"), difficulties("Ne7+ Nf5"));
    assert!(
        matches!(solved, (1200, 1500.., 0, 10)) && matches!(missed, (1200, ..900, 10, 20)),
        "{solved:?} {missed:?}"
    );
}

#[test]
fn each_game_is_searched_for_puzzles_once_and_takes_them_with_it() {
    let (it, monitor) = (Tried::new(), Monitor::new());
    let fork = "[White \"Ann\"][Black \"Bo\"][FEN \"r5k1/5pp1/7p/3N4/8/7P/5PPK/8 b - - 0 30\"] 30... Rc8 31. Ne3 *\n";
    let mate = "[White \"Ann\"][Black \"Cy\"] 1. e4 e5 2. Nf3 d6 3. Bc4 Bg4 4. Nc3 g6 5. Nxe5 Bxd1 6. Kxd1 *\n";
    it.import(&(game("Ann", "Di", 1, "1. d4 *") + fork + mate), "Ann");
    assert!(!it.home.own_games(&Among::default(), 9, None).unwrap().pgn.contains("FEN"));
    assert!(it.home.find_puzzles(&monitor).unwrap() >= 1);
    assert_eq!(kind(it.home.find_puzzles(&monitor)), ErrorKind::NoGames);
    let legal = "6. Bxf7+ Ke7 7. Nd5#\n{It is mate in 2";
    assert!(it.home.cards_as_pgn().unwrap().contains(legal));
    it.home.delete_collected_game(3).unwrap();
    assert!(!it.home.cards_as_pgn().unwrap().contains(legal));
}

#[test]
fn a_study_is_not_replaced_by_a_change_to_an_older_one() {
    let (it, tree) = (Tried::new(), MoveTree::from_text("1. e4 {Best} e5 (1... c5)").unwrap());
    let id = &it.home.save_study((None, None), " Mine ", &tree).unwrap().0;
    assert_eq!(it.home.save_study((Some(id), Some(0)), "New", &tree).unwrap().1.revision, 1);
    assert_eq!(
        kind(it.home.save_study((Some(id), Some(0)), "Old", &tree)),
        ErrorKind::InvalidState
    );
    assert_eq!(kind(it.home.save_study((None, None), " ", &tree)), ErrorKind::InvalidInput);
    let study = it.restarted().home.study(id).unwrap();
    assert!(study.name == "New" && MoveTree::from_text(&study.pgn).unwrap() == tree);
}

#[test]
fn version_1_is_taken_in_whole_even_after_a_crash() {
    let (folder, fen) = (tempfile::tempdir().unwrap(), "7k/8/8/8/8/8/P7/K7 w - - 0 1");
    let played = json!({"format_version": 1, "began": 86_400, "opponent": "plywood", "elo": 900, "offers_draw": false,
        "ending": {"result": "0-1", "reason": "resignation"}, "is_white": true, "clock": null, "fen": fen, "opening": [],
        "turns": [{"uci": "a2a3", "left": null}, {"uci": "h8g8", "left": null}], "against": null, "revision": 3, "acted": 3});
    let review = json!({"format_version": 1, "made": 5, "annotation": null,
        "review": {"player": "Ann", "games": 1, "mistakes": [{"fen": fen, "accepted": ["a2a4"]}]}});
    let person = json!({"format_version": 1, "name": "Bo", "rating": 1000, "games": 9, "made": 5, "model": "0"});
    let drill = json!({"format_version": 1, "tries": 4, "streak": 3, "due": START + DAY});
    let (id, card) = ("00000000000000a1", records::id_of("7k/8/8/8/8/8/P7/K7 w -"));
    let files = [
        (format!("games/{id}.json"), played.to_string()),
        ("games/00000000000000a2.json".into(), "{".into()),
        (format!("reviews/{id}.json"), review.to_string()),
        (format!("opponents/{id}.json"), person.to_string()),
        (format!("drills/{card}.json"), drill.to_string()),
    ];
    let write = |folder: &Path| {
        for (name, text) in files.iter().chain([&("games/notes.txt".into(), "mine".into())]) {
            fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
            fs::write(folder.join(name), text).unwrap();
        }
    };
    write(folder.path());
    let it = Tried::of(folder, Arc::new(START.into()));
    // As if the files had not been moved yet.
    write(it.folder.path());
    let it = it.restarted();
    let games = it.home.played_games().unwrap();
    assert!(games[0].error.is_some() && games[1].content.as_ref().unwrap().revision == 3);
    assert_eq!(
        (it.opponents(json!({"text": "1970.01.02"})), it.home.person(id).unwrap().games),
        ("plywood".into(), 9)
    );
    let DrillState { tries, streak, due_in, .. } = it.home.drills(id).unwrap()[0];
    assert_eq!((tries, streak, due_in, it.due()), (4, 3, DAY, 0));
    it.wait(DAY);
    assert!(it.answer(&it.next().0, "a4")["due_in"].as_u64() > Some(9 * DAY));
    for (name, text) in &files {
        assert_eq!(
            fs::read_to_string(it.folder.path().join("version-1").join(name)).unwrap(),
            *text
        );
        assert!(!it.folder.path().join(name).exists());
    }
    assert!(it.folder.path().join("games/notes.txt").exists());
}

#[test]
fn a_damaged_or_newer_database_is_named_and_left_alone() {
    let it = Tried::new();
    it.home
        .database
        .write(|db| Kind::Study.write_bytes(db, "1", br#"{"format_version": 2}"#))
        .unwrap();
    assert!(it.home.studies().unwrap()[0].error.as_ref().unwrap().contains("newer plywood"));
    it.home.database.write(|db| Ok(db.pragma_update(None, "user_version", 3)?)).unwrap();
    let Tried { home, folder, .. } = it;
    let (model, path) = (home.model.clone(), folder.path().join("home.sqlite"));
    drop(home);
    let error = || format!("{:#}", Home::open(folder.path(), model.clone()).err().unwrap());
    assert!(error().contains("home.sqlite: format version 3"), "{}", error());
    fs::write(&path, "no database, but long enough to be read as one").unwrap();
    assert!(error().contains("home.sqlite: file is not a database"), "{}", error());
    assert!(fs::read_to_string(&path).unwrap().starts_with("no database"));
}
