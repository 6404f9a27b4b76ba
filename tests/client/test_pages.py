"""The HTML pages, in Chromium; and the CSV and annotated PGN, in other programs' readers."""

import csv
import io
import json
import os
import shutil
import subprocess
from pathlib import Path

import chess.pgn
import pytest
from playwright.sync_api import sync_playwright

BINARIES = Path(os.environ.get("PLYWOOD_BINARIES", "target/release")).resolve()
EXAMPLE = Path(__file__).parents[2] / "datasets" / "example.pgn"
MARKUP = "<img src=x onerror=alert(1)>&amp;"
FORMULA = "=1+1,'x"
GAME = f"""[White "{MARKUP}"]
[Black "{FORMULA}"]
[WhiteElo "1500"]
[TimeControl "60+0"]

1. h4 {{ [%clk 0:01:00] }} e5 {{ [%clk 0:01:00] }} 2. Rh3 $6 {{ own words [%clk 0:00:50] }} (2. e4 {{ aside }})
2... d5 3. Nc3 Bxh3 4. a4 Qxh4 0-1
"""


def plywood(folder, *arguments):
    command = [BINARIES / "plywood", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, encoding="utf-8").stdout


@pytest.fixture
def visit():
    """Opens a file on a phone's screen, and fails if it fetches, logs an error or overflows."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def visit(path):
            page, events = browser.new_page(viewport={"width": 400, "height": 800}), []
            page.on("request", lambda request: events.append(request.url))
            page.on("console", lambda message: events.append(message.text))
            page.goto(path.as_uri())
            assert events == [path.as_uri()]
            assert page.evaluate("document.documentElement.scrollWidth") <= 400
            return page

        yield visit


def test_the_report_shows_the_commands_figures_and_a_board_for_each_surprise(tmp_path, visit):
    figures = json.loads(plywood(tmp_path, "entropy", EXAMPLE, "--html", "report.html", "--json"))
    page = visit(tmp_path / "report.html")
    assert page.locator(".headlines b").first.inner_text() == f"{figures['bits_per_ply']:.3f}"
    text = page.inner_text("body")
    assert "10^120" in text
    assert f"10^{80 * figures['bits_per_ply'] * 0.30103:.0f}" in text
    assert page.locator(".charts svg").count() == 3
    boards = page.locator("svg.board").all()
    assert len(boards) == 12
    for board in boards:
        assert board.locator("use").count() == len(chess.Board(board.get_attribute("aria-label")).piece_map())
        edges = "abcdefgh87654321" if " w " in board.get_attribute("aria-label") else "hgfedcba12345678"
        assert "".join(board.locator(".edge").all_text_contents()) == edges
        assert board.bounding_box()["height"] > 200
    by_move = page.locator("details").first
    by_move.locator("summary").click()
    assert sum(map(int, by_move.locator("td:nth-child(2)").all_inner_texts())) == figures["plies"]


def test_the_page_has_the_terminals_slices_and_draws_every_move(tmp_path, visit):
    figures = json.loads(plywood(tmp_path, "entropy", EXAMPLE, "--html", "report.html", "--json"))
    page = visit(tmp_path / "report.html")
    for title, key in [("By rating", "by_rating"), ("By tier", "by_tier")]:
        cells = page.locator("section", has_text=title).locator("td").all_text_contents()
        assert cells[0::4] == [it["name"] for it in figures[key]]
        assert cells[3::4] == ["{:.3f} to {:.3f}".format(*it["interval"]) for it in figures[key]]
    by_move = page.locator("section", has_text="By move number")
    longest = max(len(it.get_attribute("points").split()) for it in by_move.locator("polyline").all())
    assert longest == by_move.locator("tr").count() - 1


def test_a_comparison_names_its_curves(tmp_path, visit):
    plywood(tmp_path, "prepare", EXAMPLE, "--out", "data", "--validation", 0.1)
    for run in "ab":
        plywood(tmp_path, "train", "tiny", "--data", "data", "--out", run, "--steps", 3, "--seed", ord(run))
    plywood(tmp_path, "compare", "data", "--model", "built-in", "<i>x</i>=a,b", "--html", "page.html")
    page = visit(tmp_path / "page.html")
    assert page.locator("i").count() == 0
    assert ["<i>x</i>" in it for it in page.locator("svg").all_text_contents()] == [True] * 3


def test_names_stay_text(tmp_path, visit):
    (tmp_path / "<b>.pgn").write_text(GAME)
    plywood(tmp_path, "entropy", "<b>.pgn", "--html", "report.html", "--csv", "plies.csv")
    page = visit(tmp_path / "report.html")
    assert page.locator("img, script").count() == 0
    assert MARKUP in page.locator("figcaption").first.inner_text()
    assert "<b>.pgn" in page.inner_text("body")
    assert page.locator(".charts svg").count() == 4
    rows = list(csv.DictReader((tmp_path / "plies.csv").read_text().splitlines()))
    assert [row["player"] for row in rows] == [MARKUP, "'" + FORMULA] * 4
    assert [row["clock_seconds"] for row in rows[:5]] == ["", "", "60.0", "60.0", "50.0"]


def test_a_run_keeps_its_curves(tmp_path, visit):
    plywood(tmp_path, "prepare", EXAMPLE, "--out", "data", "--validation", 0.1)
    plywood(tmp_path, "train", "tiny", "--data", "data", "--out", "run", "--steps", 30)
    page = visit(tmp_path / "run" / "curves.html")
    assert page.locator(".headlines b").first.inner_text() == "30"
    assert page.locator("svg").count() == 4


def test_python_chess_reads_an_annotated_game_with_all_that_it_had(tmp_path):
    (tmp_path / "game.pgn").write_text(GAME)
    before = chess.pgn.read_game(io.StringIO(GAME))
    after = chess.pgn.read_game(io.StringIO(plywood(tmp_path, "annotate", "game.pgn")))
    assert not after.errors
    assert dict(before.headers).items() < dict(after.headers).items()
    for old, new in zip(before.mainline(), after.mainline(), strict=True):
        assert (new.move, new.clock()) == (old.move, old.clock())
        assert new.nags == old.nags or not old.nags
        assert new.eval() is not None
        assert new.comments[0].startswith("p=")
        assert " ".join(new.comments).endswith(" ".join(old.comments))
        assert {it.move for it in new.variations} >= {it.move for it in old.variations}
    hung = list(after.mainline())[4]
    assert (hung.san(), len(hung.parent.variations)) == ("Nc3", 2)
    assert hung.nags == {chess.pgn.NAG_BLUNDER if "Blunder" in hung.comments[0] else chess.pgn.NAG_MISTAKE}


def test_a_review_is_a_page_with_boards_and_drills_that_import(tmp_path, visit):
    (tmp_path / "games.pgn").write_text(GAME * 2)
    (tmp_path / "mine.pgn").write_text("1. e4 *")
    files = ["--html", "review.html", "--drills", "drills.pgn", "--repertoire", "mine.pgn"]
    found = json.loads(plywood(tmp_path, "review", "games.pgn", "--player", MARKUP, *files, "--json"))
    page = visit(tmp_path / "review.html")
    assert page.locator("img, script").count() == 0
    assert page.inner_text("h1") == f"Review of {MARKUP}"
    boards = page.locator(".lessons").first.locator("svg.board").all()
    assert [it.get_attribute("aria-label") for it in boards] == [it["fen"] for it in found["mistakes"]] != []
    assert "1. h4" in page.locator("section", has_text="repertoire").inner_text()
    with (tmp_path / "drills.pgn").open() as drills:
        for mistake in found["mistakes"]:
            drill = chess.pgn.read_game(drills)
            assert (drill.errors, drill.headers["White"], drill.board().fen()) == ([], MARKUP, mistake["fen"])
            *good, bad = drill.variations
            assert [it.move.uci() for it in good] == mistake["accepted"]
            assert [it.uci() for it in [bad.move, *bad.mainline_moves()]] == [
                mistake["played"],
                *mistake["punishment"],
            ]
