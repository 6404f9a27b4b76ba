"""Checks `review` and `annotate` against Stockfish. See docs/reviewing.md."""

import argparse
import itertools
import json
import math
import subprocess
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import chess
import chess.engine
import chess.pgn

T = TypeVar("T")
R = TypeVar("R")
Engine = chess.engine.SimpleEngine
MISTAKE, BLUNDER, AS_GOOD = 10, 20, 5


def plywood(*arguments: object) -> str:
    return subprocess.run(
        ["plywood", *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def with_engines(
    commands: list[list[str]], work: Callable[[list[Engine], T], R], items: Iterable[T]
) -> list[R]:
    """On two cores, each with engines of its own."""
    own, started = threading.local(), []

    def run(item: T) -> R:
        if not hasattr(own, "engines"):
            own.engines = [Engine.popen_uci(command) for command in commands]
            started.extend(own.engines)
        return work(own.engines, item)

    try:
        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(run, items))
    finally:
        for engine in started:
            engine.close()


def search(judge: Engine, board: chess.Board, nodes: int, only: str | None = None) -> tuple[str, float]:
    """Its move, and the mover's winning chances."""
    moves = None if only is None else [chess.Move.from_uci(only)]
    info = judge.analyse(board, chess.engine.Limit(nodes=nodes), root_moves=moves, game=object())
    return info["pv"][0].uci(), 100 / (
        1 + math.exp(-0.00368 * info["score"].relative.score(mate_score=10_000))
    )


def losses(judge: Engine, fen: str, moves: list[str], nodes: int) -> list[float]:
    board = chess.Board(fen)
    best, chances = search(judge, board, nodes)
    return [0 if move == best else chances - search(judge, board, nodes, move)[1] for move in moves]


def judged_moves(arguments: argparse.Namespace, *flags: object) -> list[tuple[dict[str, Any], float]]:
    """Each move as `annotate` has it, and its loss by Stockfish."""
    notes = []
    for file in arguments.files:
        games = json.loads(plywood("annotate", file, "--games", arguments.games, "--json", *flags))["games"]
        notes += [move for game in games for move in game["moves"]]

    def judge(engines: list[Engine], note: dict[str, Any]) -> tuple[dict[str, Any], float]:
        return note, losses(engines[0], note["fen"], [note["uci"]], arguments.nodes)[0]

    return with_engines([["stockfish"]], judge, notes)


def top(arguments: argparse.Namespace) -> None:
    """Whether a review's top mistakes are mistakes, and its better moves good."""

    def judge(engines: list[Engine], it: dict[str, Any]) -> list[float]:
        return losses(engines[0], it["fen"], [it["played"], it["better"]], arguments.nodes)

    for file in arguments.files:
        mistakes = json.loads(plywood("review", file, "--games", arguments.games, "--json"))["mistakes"]
        found = with_engines([["stockfish"]], judge, mistakes)
        lose, good = sum(it[0] >= MISTAKE for it in found), sum(it[1] <= AS_GOOD for it in found)
        print(f"{file}: of {len(found)}, {lose} lose {MISTAKE} or more, and {good} have a good better move")


def marks(arguments: argparse.Namespace) -> None:
    """How many of Stockfish's blunders and mistakes `annotate` marks."""
    moves = judged_moves(arguments)
    for name, low, high in [
        ("blunders", BLUNDER, 101),
        ("mistakes", MISTAKE, BLUNDER),
        ("sound moves", -101, AS_GOOD),
    ]:
        marked = [note["verdict"] is not None for note, loss in moves if low <= loss < high]
        print(f"{name}: {sum(marked)} of {len(marked)} are marked")


def chances(arguments: argparse.Namespace) -> None:
    """How well the chance of a blunder foretells one, with as many nodes as `review` has."""
    moves = judged_moves(arguments, "--nodes", 4000)
    cases = sorted((note["blunder_chance"], loss >= BLUNDER) for note, loss in moves)
    for tenth in range(10):
        part = cases[tenth * len(cases) // 10 : (tenth + 1) * len(cases) // 10]
        print(
            f"tenth {tenth + 1}: {sum(it[0] for it in part):.1f} expected, {sum(it[1] for it in part)} seen"
        )
    blunders, sound, pairs = 0, 0, 0.0
    for _, equal in itertools.groupby(cases, key=lambda it: it[0]):
        seen = [it[1] for it in equal]
        pairs += sum(seen) * (sound + seen.count(False) / 2)
        blunders, sound = blunders + sum(seen), sound + seen.count(False)
    print(f"{len(cases)} moves, {blunders} blunders, AUC {pairs / blunders / sound:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    checks = parser.add_subparsers(required=True)
    for check, games, nodes in [(top, 100, 10**6), (marks, 50, 50_000), (chances, 40, 20_000)]:
        flags = checks.add_parser(check.__name__, help=check.__doc__)
        flags.set_defaults(check=check)
        flags.add_argument("--games", type=int, default=games)
        flags.add_argument("--nodes", type=int, default=nodes, help="Stockfish's")
        flags.add_argument("files", nargs="+")
    arguments = parser.parse_args()
    arguments.check(arguments)


if __name__ == "__main__":
    main()
