"""Polyglot books both ways, with python-chess as the judge."""

import json
import os
import subprocess
from collections import Counter
from pathlib import Path

import chess
import chess.pgn
import chess.polyglot
import pytest

BINARIES = os.environ.get("PLYWOOD_BINARIES", "target/release")
OTHERS = sorted(Path("../shared/suites/polyglot").glob("*.bin"))
# Castling, an under-promotion, en passant, and a pinned pawn that may not take en passant.
ODD_GAMES = """
1. e4 d5 2. e5 f5 3. exf6 Nc6 4. fxg7 Bg4 5. gxh8=N Qd7 6. Nf3 O-O-O 7. Be2 a6 8. O-O *

1. e4 e5 2. d4 exd4 3. e5 Qe7 4. a3 d5 5. Nf3 *
"""


def plywood(*arguments):
    command = [f"{BINARIES}/plywood", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def weights(reader, board):
    return {entry.move.uci(): entry.weight for entry in reader.find_all(board, minimum_weight=0)}


def test_an_export_holds_every_move_of_the_games(tmp_path):
    games = tmp_path / "games.pgn"
    games.write_text(Path("datasets/example.pgn").read_text() + ODD_GAMES)
    plywood("book", "build", games, "--plies", 20, "--out", tmp_path / "book")
    assert plywood("book", "export", tmp_path / "book", "--out", tmp_path / "bin")["unreachable"] == 0
    counts, boards = {}, {}
    with games.open() as file:
        while game := chess.pgn.read_game(file):
            assert not game.errors
            board, seen = game.board(), set()
            for move in list(game.mainline_moves())[:20]:
                if (board.epd(), move) not in seen:
                    seen.add((board.epd(), move))
                    counts.setdefault(board.epd(), Counter())[move.uci()] += 1
                    boards[board.epd()] = board.copy(stack=False)
                board.push(move)
    with chess.polyglot.open_reader(tmp_path / "bin") as reader:
        for epd, board in boards.items():
            assert weights(reader, board) == counts[epd], epd


@pytest.mark.parametrize("path", OTHERS, ids=lambda path: path.name)
def test_other_programs_books_are_read_and_survive_a_round_trip(path, tmp_path):
    plywood("book", "merge", path, "--out", tmp_path / "book")
    plywood("book", "export", tmp_path / "book", "--out", tmp_path / "bin")
    with chess.polyglot.open_reader(path) as reader, chess.polyglot.open_reader(tmp_path / "bin") as copy:
        waiting, visited = [chess.Board(), chess.Board()], 0
        waiting[1].push_san("d4")
        while waiting and visited < 200:
            board, visited = waiting.pop(), visited + 1
            expected = weights(reader, board)
            shown = plywood("book", "show", "--book", path, "--fen", board.fen(en_passant="fen"))["moves"]
            assert {move["uci"]: move["weight"] for move in shown} == expected
            assert weights(copy, board) == {move: weight for move, weight in expected.items() if weight}
            for move in expected:
                waiting.append(board.copy())
                waiting[-1].push_uci(move)
        assert visited > 2
