import io

import chess
import chess.pgn
import numpy as np
import pandas as pd
import plywood
import pyarrow as pa
import pytest


def test_a_prediction_is_the_commands(model, command):
    found = model.predict("1. e4 e5 2. Nf3", white_elo=1500, black_elo=1700, time_control="180+2")
    flags = ["--white-elo", 1500, "--black-elo", 1700, "--time-control", "180+2"]
    printed = command("predict", "--moves", "e4 e5 Nf3", *flags)
    assert list(found.moves) == [move["uci"] for move in printed["moves"]]
    assert found.san == pytest.approx({move["san"]: move["probability"] for move in printed["moves"]})
    assert [found.loss, found.draw, found.win] == pytest.approx(
        [printed["outcome"][it] for it in ("1-0", "1/2-1/2", "0-1")]
    )
    assert found.best == "b8c6"


def test_every_form_of_a_position_agrees(model):
    moves = "e4 e5 Nf3 Nc6 Bc4 Bc5 O-O"
    game = chess.pgn.read_game(io.StringIO(moves))
    board, expected = game.end().board(), model.predict(moves, elo=1500)
    for form in [
        board,
        game,
        game.end(),
        str(game),
        moves.split(),
        board.move_stack,
        f"{chess.STARTING_FEN} {moves}",
    ]:
        assert model.predict(form, elo=1500) == expected
    assert (
        model.predict(chess.Board(board.fen()), elo=1500) == model.predict(board.fen(), elo=1500) != expected
    )
    mated = model.predict("f3 e5 g4 Qh4#")
    assert (mated.moves, mated.best, mated.loss, mated.game_over) == ({}, None, 1, "checkmate")


@pytest.mark.parametrize(
    "column", [list, np.array, iter, pa.array, lambda it: pd.Series(it, index=[5, 3, 4]).convert_dtypes()]
)
def test_a_batch_takes_any_column(model, column):
    lines, ratings = ["e4", "d4 d5", chess.STARTING_FEN], [900, None, 2300]
    expected = [model.predict(line, elo=elo) for line, elo in zip(lines, ratings, strict=True)]
    assert model.predict_many(column(lines), elo=column(ratings)) == expected
    assert [len(it.moves) for it in model.predict_many(column(lines), elo=np.int64(1500), top=2)] == [2] * 3


def test_a_bad_row_is_named_or_left_out(model):
    lines, ratings = ["e4"] * 5000 + ["e5", float("nan"), "d4"], [1500] * 5002 + [-1]
    with pytest.raises(ValueError, match=r"^row 5000: .*e5"):
        model.predict_many(lines, elo=ratings)
    found = model.predict_many(lines, elo=ratings, errors="coerce")
    assert found[4999:] == [model.predict("e4", elo=1500), None, None, None]
    for ratings in ([1], [1, 2, 3]):
        with pytest.raises(ValueError, match="values than"):
            model.predict_many(["e4", "d4"], elo=ratings)


def test_bad_input_raises_our_message(model, tmp_path):
    for call, cause in [
        (lambda: model.predict("8/8/8/8/8/8/8/8 w - -"), "not a position"),
        (lambda: model.predict(elo=70000), "not a rating"),
        (lambda: model.predict(time_control="soon"), "not a time control"),
        (lambda: model.predict(chess.Board.from_chess960_pos(1)), "standard chess"),
        (lambda: model.predict_many("e4"), "a list"),
        (lambda: model.sample(-1), "out of range"),
        (lambda: model.predict(model.encode("e2e4")), "not moves"),
        (lambda: model.predict(clocks=(5,)), "White's seconds"),
        (lambda: model.score("1. e4 *", from_ply=-1), "from_ply: a number is out of range"),
        (lambda: model.decode([10**6]), "no token"),
        (lambda: plywood.Player(100), "600 to 2600"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
    with pytest.raises(FileNotFoundError, match="not a model folder"):
        plywood.Model(tmp_path)
    with pytest.raises(OSError, match=r"missing\.pgn"):
        model.score(tmp_path / "missing.pgn")


def test_hidden_states_see_only_the_past(model):
    shape, states = model.config["model"], model.hidden_states("e4 e5 Nf3", elo=1500)
    assert (states.dtype, states.shape) == (np.float32, (shape["layers"] + 1, 4, shape["width"]))
    other = model.hidden_states("e4 e5 f4", elo=1500)
    assert (other[:, :3] == states[:, :3]).all()
    assert (other[:, 3] != states[:, 3]).any(axis=-1).all()


def test_tokens_come_back(model):
    assert model.decode(np.array(model.encode("A e2e4 e7e5 1-0"))) == "A e2e4 e7e5 1-0"


def test_a_player_plays_a_whole_game(model):
    def game(seed):
        board, player = chess.Board(), plywood.Player(1000, model=model, seed=seed)
        while not board.is_game_over(claim_draw=True):
            board.push_uci(player.choose(board))
        return board.move_stack

    assert game(1) == game(1) != game(2)
    assert plywood.Player().choose("f3 e5 g4", nodes=1000) == "d8h4"
    assert plywood.Player(1500).choose("f3 e5 g4 Qh4#") is None


def test_a_batch_and_a_table_agree(model, command, tmp_path):
    old = '[Date "2013.05.01"] [WhiteElo "1900"] [BlackElo "1700"] [TimeControl "60+0"] 1. e4'
    for row in [{"pgn": old, "elo": None}, {"pgn": old, "elo": 1200}, {"pgn": "d4", "elo": 400}]:
        pd.DataFrame([row]).to_csv(tmp_path / "in.csv", index=False)
        printed = command("predict", "--positions", tmp_path / "in.csv")
        (found,) = model.predict_many([row["pgn"]], elo=[row["elo"]])
        assert found.moves == pytest.approx(printed["probabilities"])
        assert found.black_elo_used == printed["black_elo_used"]


def test_clocks_and_a_tier_go_wherever_a_position_does(model):
    told, pairs = {"elo": 1500, "time_control": "180+0"}, [(170, 4), (30, 160)]
    expected = [model.predict("e4", clocks=pair, **told) for pair in pairs]
    assert expected[0].seconds < expected[1].seconds
    for clocks in [pairs, np.array(pairs), pd.DataFrame(pairs)]:
        assert model.predict_many(["e4", "e4"], clocks=clocks, **told) == expected
    assert model.predict_many(["e4", "e4"], clocks=pairs[0], **told) == [expected[0]] * 2
    assert model.predict_many(["e4"] * 2, tier=["A", None]) == [
        model.predict("e4", tier=it) for it in ("A", None)
    ]
    assert (model.hidden_states("e4", clocks=pairs[0], **told) != model.hidden_states("e4", **told)).any()
    table = pd.DataFrame(expected)
    assert list(table)[:4] == ["best", "best_san", "best_probability", "win"]
    assert table.best_probability[0] == expected[0].moves[expected[0].best]


def test_an_opening_is_named_through_a_transposition():
    assert plywood.opening("Nf3 c5 e4 h5") == ("B27", "Sicilian Defense")
    assert plywood.opening(chess.Board()) is None


def test_a_player_decides_with_clocks_and_an_opponent():
    player = plywood.Player(opponent_elo=1400, match_opponent=True, rating_offset=-100, seed=1)
    line = "d4 d5 c4 e6 Nc3 Nf6 Bg5 Be7 e3 O-O Nf3 Nbd7 Rc1 c6 Bd3 dxc4 Bxc4 Nd5 h4 Qb6"
    calm, hurried = (player.decide(line, clocks=(it, 900)) for it in (900, 3))
    assert (calm.level, calm.resign, calm.delay > hurried.delay) == (1300, False, True)
    lost = "d4 d5 c4 e6 Nc3 Nf6 Bg5 Be7 e3 O-O Nf3 Nbd7 Rc1 c6 Qc2 Re8 Qg6 hxg6"
    assert any(plywood.Player(1800, seed=seed).decide(lost).resign for seed in range(60))
    adaptive = plywood.Player(1500, adaptive=True, opponent="Ann")
    adaptive.decide("e4 e5")
    adaptive.end_game("e4 e5", "0-1")
    assert adaptive.level > 1500
    adaptive.new_game("Ben")
    assert adaptive.level == 1500
