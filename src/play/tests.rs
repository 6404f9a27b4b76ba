use std::collections::HashSet;
use std::time::Duration;

use shakmaty::{Move, Position, Role};

use super::*;
use crate::chess::Line;
use crate::chess::notation::{parse_fen, parse_uci, uci};
use crate::data::pgn::parse_moves;
use crate::model::inputs::v1::net_gain;
use crate::model::{Distribution, FittedPlayer, Transformer};
use crate::predict::{Model, ModelFiles, Tilt};
use crate::search::book::Book;
use crate::search::{Clock, Request, Searcher, ShortSearch, StopRules};
use crate::testing::{book_of, line_of, random_line};

const LIMITED: [Style; 2] = [Style::Human, Style::Classic];

/// A chooser with its search.
pub struct Seated {
    pub chooser: Chooser,
    searcher: Searcher,
}

impl Seated {
    pub fn new() -> Self {
        let chooser = Chooser::new(&Model::built_in().unwrap()).unwrap();
        Self { chooser, searcher: Searcher::built_in(16).unwrap() }
    }

    pub fn choose(&mut self, request: &Request) -> Choice {
        self.chooser.choose(&mut self.searcher, request)
    }
}

fn player(style: Style, elo: u16) -> Seated {
    let mut player = Seated::new();
    player.chooser.preferences =
        Preferences { style, elo: Some(elo), limits_strength: true, ..Preferences::default() };
    player
}

fn choice(player: &mut Seated, seed: u64, line: &Line) -> Choice {
    player.chooser.set_seed(Some(seed));
    let choice =
        player.choose(&Request::new(line, StopRules { nodes: Some(5000), ..StopRules::default() }));
    assert!(choice.fault.is_none());
    choice
}

fn reply(player: &mut Seated, seed: u64, line: &Line) -> Move {
    choice(player, seed, line).result.variations[0].moves[0]
}

fn prior() -> Prior {
    Prior::new(&Model::built_in().unwrap())
}

fn blend(line: &Line, prediction: &Distribution, theory: &[Move], skill: f64, nodes: u64) -> Blend {
    ShortSearch::run(untimed(line), |it| Blend::new(it, prediction, theory, Skill(skill), nodes))
        .unwrap()
}

fn untimed(line: &Line) -> Request<'_> {
    Request::new(line, StopRules::default())
}

fn set_up(fen: &str, moves: &str) -> Line {
    let start = parse_fen(fen).unwrap();
    Line::new(start.clone(), &parse_moves(&start, moves).unwrap())
}

fn self_play(player: &mut Seated, seed: u64, mut line: Line, plies: usize) -> Line {
    while line.moves().len() < plies && line.claimed_ending().is_none() {
        line.play(reply(player, seed, &line));
    }
    line
}

/// Of so many games against the search.
fn mates(player: &mut Seated, fen: &str, games: u64) -> usize {
    let mut defender = Seated::new();
    let mated = (0..games).filter(|&seed| {
        let mut line = set_up(fen, "");
        while line.claimed_ending().is_none() {
            let is_own = line.moves().len().is_multiple_of(2);
            line.play(reply(if is_own { &mut *player } else { &mut defender }, seed, &line));
        }
        line.position().is_checkmate()
    });
    mated.count()
}

#[test]
fn a_level_of_1200_mates_with_a_queen_or_a_rook_but_seldom_with_two_bishops() {
    for style in LIMITED {
        let mut player = player(style, 1200);
        for fen in ["8/8/8/4k3/8/8/8/KQ6 w - - 0 1", "7r/8/8/8/3K4/8/8/k7 b - - 0 1"] {
            assert!(mates(&mut player, fen, 5) >= 4, "{style:?} {fen}");
        }
    }
    let bishops = "8/8/8/4k3/8/8/8/K1BB4 w - - 0 1";
    let [weak, strong] = [1200, 2400].map(|elo| mates(&mut player(Style::Human, elo), bishops, 4));
    assert!(weak <= 1 && strong >= 3, "{weak} {strong}");
}

#[test]
fn a_strong_level_does_not_rush_its_last_pawn_and_a_weak_one_may() {
    let line = set_up("4k3/8/8/8/8/8/4P3/4K3 w - - 0 1", "");
    let [weak, strong] = [(1000, 40), (2400, 10)].map(|(elo, seeds)| {
        let mut player = player(Style::Human, elo);
        let wins = |played: Move| ["e1d2", "e1f2"].contains(&&*uci(played));
        (0..seeds).filter(|&seed| wins(reply(&mut player, seed, &line))).count()
    });
    assert!(weak < 36 && strong == 10, "{weak} {strong}");
}

#[test]
fn daring_scales_the_moves_that_hang_a_piece_and_no_others() {
    let (line, mut prior) = (line_of("e4 e5 Nf3 Nc6 Bc4 Nd4"), prior());
    let prediction = prior.predict(&untimed(&line), Some(1200), None).unwrap();
    let blend = blend(&line, prediction, &[], 1200.0, 700);
    let [plain, bold] = [1.0, 3.0].map(|daring| blend.chances(Tilt { lambda: 30.0, daring }));
    let rise = |wanted: &str| {
        let index = prediction.moves.iter().position(|&it| uci(it) == wanted).unwrap();
        bold[index] / plain[index]
    };
    assert!((rise("c4a6") / rise("c2c3") - 3.0).abs() < 1e-9);
    assert!((rise("f3d4") / rise("c2c3") - 1.0).abs() < 1e-9);
}

#[test]
fn far_ahead_it_neither_stalemates_nor_repeats_nor_gives_up_its_last_piece() {
    for (fen, moves, bad) in [
        ("k7/8/8/2K5/8/8/8/1Q6 w - - 0 1", "", "b1b6"),
        ("8/8/8/4k3/8/8/8/KR6 w - - 0 1", "Rb4 Kd5 Rb1 Ke5 Rb4 Kd5 Rb1 Ke5", "b1b4"),
        ("8/8/8/4k3/8/8/8/KR6 w - - 0 1", "Rb4 Kd5 Rb1 Ke5", "b1b4"),
        ("8/8/8/8/2k5/8/8/KR6 w - - 0 1", "", "b1b4"),
    ] {
        let line = set_up(fen, moves);
        for style in LIMITED {
            let mut player = player(style, 1800);
            assert!(
                (0..60).all(|seed| uci(reply(&mut player, seed, &line)) != bad),
                "{style:?} {fen}"
            );
        }
    }
}

#[test]
fn when_lost_it_keeps_its_pieces_and_reports_the_loss() {
    let line = set_up("r3k2r/pppqbppp/2n2n2/8/8/2N4P/PP3PP1/R1B3K1 b kq - 0 12", "O-O");
    let throws = |played| net_gain(line.position(), played) <= -2;
    for style in LIMITED {
        let mut player = player(style, 2200);
        let result =
            (0..30).map(|seed| choice(&mut player, seed, &line).result.variations.remove(0));
        let result: Vec<_> = result.collect();
        assert!(result.iter().all(|it| it.score.0 < -500));
        let thrown = result.iter().filter(|it| throws(it.moves[0])).count();
        assert!(style == Style::Human || thrown <= 1);
    }
    // People of that rating do give a piece away here, a few times in a hundred.
    let weighed = choice(&mut player(Style::Human, 2200), 0, &line).considered;
    let chance: f64 = weighed
        .iter()
        .filter(|it| throws(parse_uci(line.position(), &it.uci).unwrap()))
        .map(|it| it.chance)
        .sum();
    assert!(chance > 0.0 && chance < 0.08, "{chance}");
    // Every move has a winning chance of about zero, which alone would leave the prior as it is.
    let mut prior = prior();
    let prediction = prior.predict(&untimed(&line), Some(1200), None).unwrap();
    let blend = blend(&line, prediction, &[], 1200.0, 700);
    let thrown = |chances: Vec<f64>| -> f64 {
        chances.iter().zip(&prediction.moves).filter(|it| throws(*it.1)).map(|it| it.0).sum()
    };
    let alone = thrown(prediction.probabilities.iter().map(|&it| it.into()).collect());
    let tilted = thrown(blend.chances(Tilt { lambda: 4.0, daring: 1.0 }));
    assert!(tilted < 0.7 * alone, "{tilted} {alone}");
}

#[test]
fn seeds_give_different_games_in_which_knights_do_not_shuffle() {
    for style in LIMITED {
        let mut player = player(style, 800);
        let mut game = |seed| self_play(&mut player, seed, line_of("Nf3 Nf6"), 16);
        let games: Vec<_> = (0..20).map(&mut game).collect();
        assert_eq!(games.iter().map(Line::fingerprint).collect::<HashSet<_>>().len(), 20);
        assert_eq!(game(3).moves(), games[3].moves());
        let goes_home = |played: Move| {
            played.role() == Role::Knight
                && played.to().file() == shakmaty::File::G
                && played.to().rank() == shakmaty::Rank::First
        };
        assert!(!(0..200).any(|seed| goes_home(reply(&mut player, seed, &line_of("Nf3 Nf6")))));
    }
}

#[test]
fn a_move_depends_on_nothing_that_came_before_it() {
    let long = random_line(5, 600);
    let prefix = |plies: usize| Line::new(Default::default(), &long.moves()[..plies]);
    let lines = [
        prefix(40),
        prefix(38),
        line_of("e4 e5"),
        line_of("e4 c5"),
        Line::new(long.position_at(40).clone(), &[]),
        prefix(598),
        prefix(599),
        prefix(41),
    ];
    for style in [Style::Human, Style::Model, Style::Classic] {
        let mut used = player(style, 1800);
        used.searcher.set_threads(2);
        used.searcher.set_table_size(3).unwrap();
        for line in &lines {
            let [used, fresh] =
                [&mut used, &mut player(style, 1800)].map(|it| choice(it, 1, line).result);
            assert_eq!(
                (used.nodes, &used.variations[0].moves),
                (fresh.nodes, &fresh.variations[0].moves)
            );
        }
    }
    let mut used = prior();
    for (line, opponent) in
        lines.iter().zip([None, None, Some(900), Some(900), Some(900), None, None, None])
    {
        let mut fresh = prior();
        assert_eq!(
            used.predict(&untimed(line), Some(1500), opponent).unwrap(),
            fresh.predict(&untimed(line), Some(1500), opponent).unwrap()
        );
    }
}

#[test]
fn the_blend_favours_what_the_search_likes_and_leaves_the_book_as_the_prior_does() {
    let line = line_of("d4 e5 dxe5 Nc6 Nf3 Qe7 Bf4 Qb4+ Bd2 Qxb2");
    let mut prior = prior();
    let prediction = prior.predict(&untimed(&line), Some(1000), None).unwrap();
    let [greedy, sound] = ["Bc3", "Nc3"].map(|san| parse_moves(line.position(), san).unwrap()[0]);
    let chance = |book: &[Move], lambda, played| {
        let chances =
            blend(&line, prediction, book, 1000.0, 100_000).chances(Tilt { lambda, daring: 1.0 });
        assert!((chances.iter().sum::<f64>() - 1.0).abs() < 1e-9);
        let chance = chances[prediction.moves.iter().position(|&it| it == played).unwrap()];
        chance / f64::from(prediction.probability_of(played))
    };
    assert!(chance(&[], 2.0, greedy) < 0.5 && chance(&[], 2.0, sound) > 1.0);
    assert!((chance(&[], 1e6, greedy) - 1.0).abs() < 1e-3);
    assert!((chance(&[greedy], 4.0, greedy) - 1.0).abs() < 1e-3);
}

#[test]
fn a_users_book_is_obeyed_at_any_level_and_the_built_in_one_is_not() {
    for style in [Style::Human, Style::Model, Style::Classic] {
        let mut player = player(style, 800);
        player.chooser.book = Book::built_in().ok();
        let line = line_of("e4 c5 Nf3 d6 d4 cxd4");
        assert!(
            (0..20).any(|seed| !choice(&mut player, seed, &line_of("e4 c5 Nf3 d6")).is_from_book)
        );
        player.chooser.book = Some(book_of("1. e4 c5 2. Nf3 d6 3. d4 cxd4 4. h4 *", None));
        assert!((0..10).all(|seed| uci(reply(&mut player, seed, &line)) == "h2h4"));
    }
}

#[test]
fn each_classic_method_changes_the_search_and_none_the_reported_score() {
    let line = line_of("e4 e5 Nf3 Nc6 Bc4 Nf6 Ng5 Qe7 Bxf7+ Qxf7");
    let outcome = |methods| {
        let mut player = player(Style::Classic, 800);
        (player.chooser.preferences.limits_strength, player.chooser.preferences.methods) =
            (false, methods);
        player.chooser.set_seed(Some(1));
        let result = player
            .choose(&Request::new(&line, StopRules { depth: Some(7), ..StopRules::default() }))
            .result;
        (result.nodes, result.variations[0].moves[0], result.variations[0].score.0)
    };
    let none = Methods::default();
    let plain = outcome(none);
    for methods in [
        Methods { bonus: 200, ..none },
        Methods { noise: 200, ..none },
        Methods { plodding: 100, ..none },
        Methods { oversight: 20, ..none },
    ] {
        let (nodes, played, score) = outcome(methods);
        assert!(
            nodes != plain.0 && played == plain.1 && (score - plain.2).abs() < 200,
            "{methods:?}"
        );
        assert_eq!(outcome(methods), (nodes, played, score));
    }
}

#[test]
fn a_bonus_decides_between_moves_and_is_in_no_score() {
    let (line, mut player) = (line_of("e4 e5"), Seated::new());
    let poor = parse_moves(line.position(), "Ke2").unwrap()[0];
    let mut best = |bonus| {
        let request = Request::new(&line, StopRules { depth: Some(6), ..StopRules::default() });
        player
            .searcher
            .search(&Request { bonuses: &[(poor, bonus)], ..request })
            .variations
            .remove(0)
    };
    assert_ne!(best(12).moves[0], poor);
    assert!(best(1000).moves[0] == poor && best(1000).score.0 < 0);
}

#[test]
fn a_level_beats_one_well_below_it() {
    for style in LIMITED {
        let mut players = [1800, 1000].map(|elo| player(style, elo));
        let wins = (0..10).filter(|&seed| {
            let mut line = line_of("");
            while line.claimed_ending().is_none() {
                line.play(reply(&mut players[(line.moves().len() + seed) % 2], seed as u64, &line));
            }
            line.position().is_checkmate() && (line.moves().len() + seed) % 2 == 1
        });
        assert!(wins.count() >= 8, "{style:?}");
    }
}

#[test]
fn with_no_time_the_model_reads_only_the_last_plies() {
    let (line, mut prior) = (random_line(5, 200), prior());
    let hurried = Request::new(
        &line,
        StopRules { move_time: Some(Duration::from_millis(50)), ..StopRules::default() },
    );
    let mut predict = |request: &Request| prior.predict(request, Some(1500), None).unwrap().clone();
    let [cold, tail, whole, warm] =
        [&hurried, &untimed(&line.tail(2)), &untimed(&line), &hurried].map(&mut predict);
    assert!(cold == tail && tail != whole && whole == warm);
}

/// The choices of many seeds, with so many seconds left.
fn with_seconds(player: &mut Seated, line: &Line, seconds: u64) -> Vec<Choice> {
    let (remaining, zero) = (Duration::from_secs(seconds), Duration::ZERO);
    let clock = Some(Clock { remaining, increment: zero, moves_to_go: None, overhead: zero });
    let choose = |seed| {
        player.chooser.set_seed(Some(seed));
        player.chooser.new_game();
        player.choose(&Request::new(line, StopRules { clock, ..StopRules::default() }))
    };
    (0..60).map(choose).collect()
}

const MIDDLEGAME: &str =
    "d4 d5 c4 e6 Nc3 Nf6 Bg5 Be7 e3 O-O Nf3 Nbd7 Rc1 c6 Bd3 dxc4 Bxc4 Nd5 h4 Qb6";

#[test]
fn the_pace_follows_the_clock_in_every_style_and_with_a_model_that_has_none() {
    let old = ModelFiles::of_codec().parse(None).unwrap();
    let mut players = [Style::Human, Style::Classic, Style::Model].map(|style| player(style, 1500));
    players[2].chooser.set_model(&old).unwrap();
    for mut player in players {
        let [short, long] = [60, 900].map(|seconds| {
            let choices = with_seconds(&mut player, &line_of(MIDDLEGAME), seconds);
            choices.iter().map(|it| it.thinking_time.as_secs_f64()).sum::<f64>() / 60.0
        });
        assert!((0.3..4.0).contains(&short) && (6.0..40.0).contains(&long), "{short} {long}");
    }
}

#[test]
fn short_of_time_it_is_less_sure_of_the_right_move() {
    let line = line_of("e4 e5 Nf3 Nc6 Bc4 d6 Nc3 Bg4 h3 Bh5 Nxe5 Nxe5 Qxh5 Nxc4");
    let [hurried, calm] = [4, 900].map(|seconds| {
        let choice = with_seconds(&mut player(Style::Model, 1900), &line, seconds).remove(0);
        choice.considered.iter().find(|it| it.uci == "h5b5").unwrap().probability
    });
    assert!(hurried < 0.9 * calm, "{hurried} {calm}");
}

#[test]
fn it_would_resign_only_a_lost_game_and_draw_only_one_that_it_is_not_winning() {
    let counts = |fen: &str, moves: &str| {
        let choices = with_seconds(&mut player(Style::Human, 2000), &set_up(fen, moves), 300);
        [Concession::Resign, Concession::Draw]
            .map(|wanted| choices.iter().filter(|it| it.concession == Some(wanted)).count())
    };
    assert!(matches!(
        counts("6k1/5pp1/4q2p/8/8/2Q4P/5PP1/6K1 b - - 0 45", "Qc6 Qxc6"),
        [10..=60, 0]
    ));
    let shuffle = "Rc3 Kf6 Rc2 Ke6 Rc3 Kf6 Rc2 Ke6";
    assert!(matches!(counts("8/3r4/4k3/8/8/4K3/2R5/8 w - - 10 70", shuffle), [0, 10..=60]));
    assert_eq!(counts("8/8/4k3/8/8/4K3/2R5/7Q w - - 10 70", shuffle), [0, 0]);
}

#[test]
fn a_fitted_person_changes_with_the_level_as_people_do() {
    let other = Model::open(concat!(env!("CARGO_MANIFEST_DIR"), "/models/codec")).unwrap();
    let Transformer { config, parameters, tables, .. } = &*other.transformer;
    let mut config = config.renewed();
    config.player =
        Some(FittedPlayer { name: "me".into(), rating: Some(1800), time_control: None });
    let person = Transformer::new(config, &parameters.to_tensors().unwrap(), tables.clone());
    let line = line_of("e4 e5 Bc4 Nc6");
    let odds = |mut prior: Prior| {
        [1000, 1800].map(|rating| {
            let all = prior.predict(&untimed(&line), Some(rating), None).unwrap();
            let of = |word| all.probability_of(parse_uci(line.position(), word).unwrap());
            of("d1h5") / of("g1f3")
        })
    };
    let [own, people] = [Prior::new(&Model::of(person.unwrap())), prior()].map(odds);
    assert!(
        (own[1] / odds(Prior::new(&other))[1] - 1.0).abs() < 1e-4 && people[0] > 3.0 * people[1]
    );
    assert!(
        ((own[0] / own[1]).log(people[0] / people[1]) - 1.25).abs() < 0.02,
        "{own:?} {people:?}"
    );
}
