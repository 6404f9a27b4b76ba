"""How often a model thinks a 2400 likelier than an 800 to find a tactic. See models/default/README.md."""

import argparse
import csv
import io
import json
import subprocess
import tempfile
from pathlib import Path

from truth import plywood

RATINGS = range(2000, 2401)


def stronger_finds_more(table: Path, flags: list[str]) -> dict[str, int]:
    def chances(rating: int) -> list[float]:
        rows = plywood("predict", "--positions", table, "--elo", rating, "--top", 1, *flags)
        return [float(row["move_probability"]) for row in csv.DictReader(io.StringIO(rows))]

    pairs = list(zip(chances(2400), chances(800), strict=True))
    return {"positions": len(pairs), "stronger_likelier": sum(strong > weak for strong, weak in pairs)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("puzzles", help="a table of Lichess's puzzles, plain or in zstd")
    parser.add_argument("suite", type=Path, help="an EPD file with best moves")
    parser.add_argument("--model", default="built-in")
    arguments = parser.parse_args()
    text = subprocess.check_output(["zstd", "-dcf", arguments.puzzles], text=True)
    header, *rows = csv.reader(io.StringIO(text))
    with tempfile.TemporaryDirectory() as folder:
        hard = Path(folder, "puzzles.csv")
        with hard.open("w", newline="") as file:
            chosen = [row for row in rows if int(row[header.index("Rating")]) in RATINGS]
            csv.writer(file).writerows([header, *chosen])
        figures = {
            name + ending: stronger_finds_more(table, ["--model", arguments.model, *flags])
            for name, table in [("puzzles", hard), ("suite", arguments.suite)]
            for ending, flags in [("", []), ("_think", ["--think"])]
        }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
