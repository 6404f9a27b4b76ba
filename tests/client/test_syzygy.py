"""Endgame tables, with python-chess as the judge. SYZYGY names a folder with those of up to four pieces."""

import os
import random

import chess
import chess.engine
import chess.syzygy
import pytest
from chess.engine import Limit

BINARIES = os.environ.get("PLYWOOD_BINARIES", "target/release")
FOLDER = os.environ.get("SYZYGY")

pytestmark = pytest.mark.skipif(not FOLDER, reason="SYZYGY is not set")


@pytest.fixture
def engine():
    with chess.engine.SimpleEngine.popen_uci(f"{BINARIES}/plywood-uci", timeout=60) as engine:
        engine.configure({"SyzygyPath": FOLDER})
        yield engine


def random_ending(pieces, chance):
    while True:
        board = chess.Board(None)
        board.set_piece_map(dict(zip(chance.sample(chess.SQUARES, 4), map(chess.Piece.from_symbol, pieces))))
        board.turn = chance.choice(chess.COLORS)
        if board.is_valid() and not board.is_game_over():
            return board


@pytest.mark.parametrize("pieces", ["KQkr", "KBNk", "KPkp", "KRkp", "KRkn"])
def test_endings_get_the_tables_result_with_next_to_no_search(engine, pieces):
    chance = random.Random(pieces)
    with chess.syzygy.open_tablebase(FOLDER) as tables:
        for _ in range(6):
            board = random_ending(pieces, chance)
            winner = {2: board.turn, 0: None, -2: not board.turn}[tables.probe_wdl(board)]
            while not board.is_game_over(claim_draw=True):
                board.push(engine.play(board, Limit(depth=1)).move)
            assert board.outcome(claim_draw=True).winner == winner, board.root().fen()


def test_the_search_sees_a_capture_into_a_won_ending(engine):
    info = engine.analyse(chess.Board("8/7r/6k1/8/8/8/3r4/K1Q5 w - - 0 1"), Limit(depth=6))
    assert info["pv"][0].uci() == "c1d2" and info["tbhits"] > 0
    assert info["score"].relative > chess.engine.Cp(19_000)
