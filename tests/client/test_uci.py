"""plywood-uci as python-chess drives it, which is how lichess-bot does."""

import os
import time

import chess
import chess.engine
import pytest
from chess.engine import Limit

BINARIES = os.environ.get("PLYWOOD_BINARIES", "target/release")


@pytest.fixture
def engine():
    with chess.engine.SimpleEngine.popen_uci(f"{BINARIES}/plywood-uci", timeout=60) as engine:
        yield engine


def test_lichess_bots_default_options_and_a_pondered_game(engine, caplog):
    engine.configure(
        {"Move Overhead": 100, "Threads": 4, "Hash": 512, "SyzygyPath": "./syzygy/", "UCI_ShowWDL": True}
    )
    board = chess.Board()
    clock = Limit(white_clock=1, black_clock=1, white_inc=0.01, black_inc=0.01)
    while not board.is_game_over(claim_draw=True) and board.ply() < 120:
        result = engine.play(board, clock, ponder=True, info=chess.engine.INFO_ALL)
        assert result.info["pv"][0] == result.move
        assert result.info["wdl"].relative.total() == 1000
        board.push(result.move)
        if not board.is_game_over():
            is_hit = result.ponder and board.ply() % 4 == 1
            board.push(result.ponder if is_hit else next(iter(board.legal_moves)))
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


def test_each_limit_ends_the_search(engine):
    board = chess.Board()
    assert engine.analyse(board, Limit(depth=6))["depth"] == 6
    assert engine.analyse(board, Limit(nodes=5000))["nodes"] == 5000
    assert engine.analyse(board, Limit(time=0.1))["time"] >= 0.1
    assert engine.play(board, Limit(white_clock=0.5, black_clock=0.5, remaining_moves=1)).move
    board = chess.Board("k7/8/2K5/8/8/8/8/7R w - - 0 1")
    info = engine.analyse(board, Limit(mate=2))
    assert info["score"].relative.mate() == 2
    for move in info["pv"]:
        board.push(move)
    assert board.is_checkmate()


def test_several_variations_among_chosen_moves(engine):
    moves = [chess.Move.from_uci(move) for move in ["a2a3", "e2e4", "g2g4", "g1h3"]]
    infos = engine.analyse(chess.Board(), Limit(depth=8), multipv=3, root_moves=moves)
    firsts = [info["pv"][0] for info in infos]
    assert len(set(firsts) & set(moves)) == 3
    scores = [info["score"].relative for info in infos]
    assert scores == sorted(scores, reverse=True)


def test_an_infinite_search_waits_for_stop_even_after_a_mate(engine):
    with engine.analysis(chess.Board("k7/8/1K6/8/8/8/8/7R w - - 0 1")) as analysis:
        while analysis.get().get("depth", 0) < 100:
            pass
        time.sleep(0.1)
        assert analysis.would_block()
    assert analysis.wait().move.uci() == "h1h8"


@pytest.mark.parametrize("fen", ["k6R/8/1K6/8/8/8/8/8 b - - 0 1", "k7/2Q5/1K6/8/8/8/8/8 b - - 0 1"])
def test_a_finished_game_has_a_score_and_no_move(engine, fen):
    board = chess.Board(fen)
    result = engine.play(board, Limit(depth=3), info=chess.engine.INFO_SCORE)
    assert not result.move
    assert result.info["score"].relative == (chess.engine.Mate(0) if board.is_check() else chess.engine.Cp(0))
