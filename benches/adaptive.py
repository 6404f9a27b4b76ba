#!/usr/bin/env python3
"""How near `Adaptive` comes to an opponent of a known level, game by game."""

import argparse
import re
from statistics import mean

import chess
from chess.engine import INFO_ALL, Limit, SimpleEngine


def play(bot: SimpleEngine, opponent: SimpleEngine, color: chess.Color, plies: int) -> int:
    """The level that the bot announces."""
    board, game, said = chess.Board(), object(), ""
    while board.ply() < plies and not board.is_game_over(claim_draw=True):
        result = (bot if board.turn == color else opponent).play(
            board, Limit(time=100), game=game, info=INFO_ALL
        )
        said += result.info.get("string", "")
        board.push(result.move or chess.Move.null())
    return int(re.findall(r"playing at (\d+)", said)[0])


def levels(engine: str, rating: int, games: int, seed: int) -> list[int]:
    """After each game."""
    with (
        SimpleEngine.popen_uci(engine) as bot,
        SimpleEngine.popen_uci([engine, "--elo", str(rating)]) as opponent,
    ):
        bot.configure({"Adaptive": True})
        found = []
        for game in range(games + 1):
            for side, own in enumerate([bot, opponent]):
                own.configure({"Seed": 1 + side + 2 * (game + 100 * seed)})
            found.append(play(bot, opponent, (game + seed) % 2 == 0, 400 if game < games else 2))
    return found[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", type=int, nargs="+")
    parser.add_argument("--engine", default="plywood-uci")
    parser.add_argument("--games", type=int, default=6)
    parser.add_argument("--trials", type=int, default=20)
    options = parser.parse_args()
    for rating in options.ratings:
        trials = [levels(options.engine, rating, options.games, seed) for seed in range(options.trials)]
        last = sorted(trial[-1] for trial in trials)
        print(f"against {rating}: mean levels", *(round(mean(after)) for after in zip(*trials, strict=True)))
        print(f"  at last {sum(abs(it - rating) <= 150 for it in last)} of {len(last)} within 150:", *last)


if __name__ == "__main__":
    main()
