"""The human-like player, as python-chess drives it, with the options that the manual gives a bot."""

import os
import re
import time
from pathlib import Path

import chess
import chess.engine
import pytest
import yaml
from chess.engine import Limit, Opponent

ENGINE = os.environ.get("PLYWOOD_BINARIES", "target/release") + "/plywood-uci"
MANUAL = Path(__file__).parents[2] / "docs" / "bots.md"


@pytest.fixture
def engine():
    with chess.engine.SimpleEngine.popen_uci(ENGINE, timeout=60) as engine:
        yield engine


def game(engine, limit, plies=30, **flags):
    board = chess.Board()
    while board.ply() < plies and not board.is_game_over():
        result = engine.play(board, limit, info=chess.engine.INFO_ALL, **flags)
        assert result.info["pv"][0] == result.move
        board.push(result.move)
    return board.move_stack


def test_the_manuals_bot_plays_at_its_opponents_rating(engine, caplog):
    config = yaml.safe_load(re.search(r"```yaml\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1])
    engine.configure({**config["engine"]["uci_options"], "Seed": 5, "HumanPace": False, "MemoryFolder": ""})

    def against(rating):
        opponent = Opponent(name="Some One", title=None, rating=rating, is_engine=False)
        return game(engine, Limit(time=100), game=object(), opponent=opponent)

    assert against(900) == against(900) != against(2200)
    assert against(None) != against(3300)
    assert not [record for record in caplog.records if record.levelname in ("ERROR", "WARNING")]


@pytest.mark.parametrize("style", ["Human", "Classic"])
def test_a_level_plays_the_same_whatever_the_machine(engine, style):
    engine.configure({"UCI_LimitStrength": True, "UCI_Elo": 1700, "Style": style, "Seed": 9})
    clocks = Limit(white_clock=900, black_clock=900)
    first, timed = game(engine, Limit(time=3600)), game(engine, clocks)
    engine.configure({"Threads": 2, "Hash": 1})
    assert game(engine, clocks, ponder=True) == timed
    assert game(engine, Limit(nodes=1)) == first


def test_the_cap_on_speed_and_the_pace_both_wait(engine):
    engine.configure({"Style": "Classic", "NodesPerSecond": 1000})
    info = engine.analyse(chess.Board(), Limit(nodes=300))
    assert info["nodes"] == 300
    assert info["time"] >= 0.29
    engine.configure({"Style": "Human", "UCI_LimitStrength": True, "HumanPace": True})
    board = chess.Board("r1bq1rk1/ppp2ppp/2np1n2/2b1p3/2B1P3/2PP1N2/PP3PPP/RNBQ1RK1 w - - 0 12")
    began = time.monotonic()
    for seed in (1, 2):
        engine.play(board, Limit(time=0.4), options={"Seed": seed})
    assert time.monotonic() - began >= 0.35


def test_a_bot_that_starts_anew_for_each_game_adapts_by_its_folder(tmp_path):
    def level(options, name="Ann"):
        with chess.engine.SimpleEngine.popen_uci(ENGINE, timeout=60) as engine:
            engine.configure({"MatchOpponent": True, "MemoryFolder": str(tmp_path), "Seed": 1, **options})
            engine.send_opponent_information(opponent=Opponent(name, None, 1800, False))
            board, said = chess.Board(), ""
            while board.ply() < 30 and not board.is_game_over():
                result = engine.play(board, Limit(time=100), info=chess.engine.INFO_ALL)
                said += result.info.get("string", "")
                board.push(result.move)
                for move in sorted(board.legal_moves, key=str)[:1]:
                    board.push(move)
            engine.quit()
        return int(re.search(r"playing at (\d+)", said)[1])

    adaptive = {"Adaptive": True}
    assert level({"RatingOffset": -200}) == 1600
    assert level(adaptive) == 1800
    assert level(adaptive) < 1700
    assert level(adaptive, "Ben") == 1800
