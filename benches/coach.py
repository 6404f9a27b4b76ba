"""Checks motifs, puzzles, findings and `scout`. See docs/coaching.md."""

import argparse
import csv
import io
import json
import math
import statistics
import tempfile
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import chess
import chess.pgn
from truth import AS_GOOD, Engine, losses, plywood, with_engines

MOTIFS = [
    "hangingPiece",
    "fork",
    "pin",
    "skewer",
    "discoveredAttack",
    "doubleCheck",
    "trappedPiece",
    "deflection",
    "attraction",
    "capturingDefender",
    "sacrifice",
    "promotion",
    "backRankMate",
    "smotheredMate",
    "mateIn1",
    "mateIn2",
    "mateIn3",
    "mateIn4",
    "mateIn5",
]
Moves = tuple[str, ...]


def split(arguments: argparse.Namespace) -> None:
    """Writes fitted.csv and held-out.csv: a fifth of a table's puzzles is held out, by a hash of their ids."""
    header, *rows = Path(arguments.file).read_text().splitlines(keepends=True)
    hashed = sorted((zlib.crc32(row.split(",")[0].encode()), row) for row in rows)
    for name, is_held_out in [("fitted.csv", False), ("held-out.csv", True)]:
        Path(name).write_text(header + "".join(row for key, row in hashed if (key % 5 == 0) == is_held_out))


def ranks(values: list[int]) -> list[float]:
    below, rank = 0, {}
    for value, count in sorted(Counter(values).items()):
        rank[value], below = below + count / 2, below + count
    return [rank[value] for value in values]


def table(arguments: argparse.Namespace) -> None:
    """How near the difficulty and the motifs come to a table's own ratings and themes."""
    began = time.monotonic()
    rows = list(csv.DictReader(io.StringIO(plywood("puzzles", arguments.file))))
    print(f"{len(rows)} puzzles, {len(rows) / (time.monotonic() - began):.0f} a second")
    theirs, ours = ([int(row[name]) for row in rows] for name in ("Rating", "difficulty"))
    correlation = statistics.correlation(ranks(theirs), ranks(ours))
    error = math.dist(theirs, ours) / math.sqrt(len(rows))
    print(f"rank correlation {correlation:.3f}, error {error:.0f}, spread {statistics.pstdev(theirs):.0f}")
    scores = []
    for motif in MOTIFS:
        cases = Counter((motif in row["Themes"].split(), motif in row["motifs"].split()) for row in rows)
        agreed, disputed = 2 * cases[True, True], cases[True, False] + cases[False, True]
        scores.append(agreed / max(agreed + disputed, 1))
        print(f"{motif:20}F1 {scores[-1]:.3f} of {cases[True, True] + cases[True, False]}")
    print(f"mean F1 {statistics.mean(scores):.3f}")


def solutions(arguments: argparse.Namespace) -> None:
    """In how many of the puzzles from some games Stockfish confirms every move of the solver's."""
    found = json.loads(plywood("puzzles", arguments.file, "--games", arguments.games, "--json"))["puzzles"]

    def is_confirmed(engines: list[Engine], puzzle: dict[str, Any]) -> bool:
        board, lost = chess.Board(puzzle["fen"]), []
        for ply, move in enumerate(puzzle["moves"]):
            lost += losses(engines[0], board.fen(), [move], 10**6) if ply % 2 else []
            board.push_uci(move)
        return max(lost) <= AS_GOOD

    confirmed = with_engines([["stockfish"]], is_confirmed, found[:100])
    print(f"{len(found)} puzzles; of the first {len(confirmed)}, {sum(confirmed)} are confirmed")


def findings(arguments: argparse.Namespace) -> None:
    """How many reviews of the model's own games have a finding."""
    false = 0
    for seed in range(arguments.reviews):
        elo = 900 + 300 * (seed % 5)
        games = plywood("sample", "--elo", elo, "--games", arguments.games, "--seed", seed)
        with tempfile.NamedTemporaryFile("w", suffix=".pgn") as file:
            for number, game in enumerate(games.split("[Event ")[1:]):
                file.write("[Event " + game.replace("????.??.??", f"2024.{number % 6 + 1:02}.01"))
            file.flush()
            color = ["black", "white"][seed % 2]
            found = json.loads(plywood("review", file.name, "--color", color, "--top", 1, "--json"))[
                "findings"
            ]
        false += bool(found)
        print(seed, elo, *(f"{it['claim']} {it['evidence']}" for it in found), flush=True)
    print(f"{false} of {arguments.reviews} reviews have a finding")


def flattened(moves: list[dict[str, Any]], before: Moves = ()) -> Iterator[tuple[Moves, dict[str, Any]]]:
    for move in moves:
        yield (*before, move["uci"]), move
        yield from flattened(move["replies"], (*before, move["uci"]))


def book_tree(positions: int) -> set[Moves]:
    """The built-in book's commonest lines."""
    tree: set[Moves] = set()
    waiting: dict[Moves, float] = {}
    path: Moves = ()
    chance = 1.0
    while len(tree) < positions:
        moves = json.loads(plywood("book", "show", "--moves", " ".join(path), "--json"))["moves"]
        games = sum(it["games"] for it in moves)
        waiting |= {(*path, it["uci"]): chance * it["games"] / games for it in moves}
        path = max(waiting, key=waiting.__getitem__)
        chance = waiting.pop(path)
        tree.add(path)
    return tree


def scout(arguments: argparse.Namespace) -> None:
    """How much of a player's last 200 games a tree from the games before holds, and whether its chances are right."""
    with open(arguments.file) as file:
        games = list(iter(lambda: chess.pgn.read_game(file), None))
    [(name, _)] = Counter(game.headers[side] for game in games for side in ("White", "Black")).most_common(1)
    book, bands = book_tree(200), {low: [0.0, 0.0] for low in (0.2, 0.05, 0.02, 0.0)}
    for parity, color in enumerate(["white", "black"]):
        with tempfile.NamedTemporaryFile("w", suffix=".pgn") as earlier:
            print(*games[:-200], sep="\n\n", file=earlier, flush=True)
            began = time.monotonic()
            found = json.loads(plywood("scout", earlier.name, "--player", name, "--color", color, "--json"))
        seconds, tree = time.monotonic() - began, dict(flattened(found["tree"]))
        later = [game for game in games[-200:] if game.headers[color.title()] == name]
        lines = [tuple(move.uci() for move in game.mainline_moves()) for game in later]
        played = Counter(line[: ply + 1] for line in lines for ply in range(parity, len(line), 2))
        ours, theirs = (sum(played[path] for path in paths) for paths in (tree, book))
        print(
            f"{color}: {found['games']} games, {seconds:.0f} s; of their moves, the tree holds {ours}, the book {theirs}"
        )
        for path, move in tree.items():
            if move["is_theirs"]:
                band = bands[next(low for low in bands if move["chance"] >= low)]
                band[0] += move["chance"] * len(lines)
                band[1] += played[path]
    for low, (expected, seen) in bands.items():
        print(f"chances from {low:.0%}: {expected:.0f} expected, {seen:.0f} seen")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    checks = parser.add_subparsers(required=True)
    for check in (split, table, solutions, findings, scout):
        flags = checks.add_parser(check.__name__, help=check.__doc__)
        flags.set_defaults(check=check)
        if check in (solutions, findings):
            flags.add_argument("--games", type=int, default=50)
        if check is findings:
            flags.add_argument("--reviews", type=int, default=20)
        else:
            flags.add_argument("file")
    arguments = parser.parse_args()
    arguments.check(arguments)


if __name__ == "__main__":
    main()
