"""How soon the page of `plywood serve` is usable and answers, with a full home folder; also during a fit."""

import argparse
import contextlib
import json
import shutil
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

LINE = "e2e4 e7e5 g1f3 b8c6 f1b5 a7a6 b5a4 g8f6 e1g1 f8e7 f1e1 b7b5 a4b3 d7d6 c2c3 e8g8 h2h3 c6a5 b3c2 c7c5"
# The milliseconds from a click to each change that follows it.
TIMED_MOVE = """async (uci) => {
  const click = (name) => {
    const cell = document.querySelector(`[data-square=${name}]`), { x, y } = cell.getBoundingClientRect();
    for (const kind of ["pointerdown", "pointerup"])
      cell.dispatchEvent(new PointerEvent(kind, { bubbles: true, clientX: x + 9, clientY: y + 9 }));
  };
  const until = async (holds) => {
    while (!holds()) await new Promise((resolve) => setTimeout(resolve, 1));
    return performance.now() - began;
  };
  click(uci.slice(0, 2));
  const before = document.querySelector("table"), began = performance.now();
  click(uci.slice(2));
  return [
    await until(() => document.querySelector(`.last[data-square=${uci.slice(2)}]`)),
    await until(() => !before.isConnected),
    await until(() => document.querySelector(".arrows .best")),
  ];
}"""


def call(address: str, route: str, body: bytes | None = None) -> Any:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"{address}api/v1/{route}", body
    ) as answer:
        return json.load(answer)


def play_line(page: Page, address: str, when: str) -> None:
    page.goto("about:blank")
    page.goto(f"{address}#/explore")
    page.wait_for_selector(".arrows .best", state="attached")
    times = zip(*(page.evaluate(TIMED_MOVE, uci) for uci in LINE.split()), strict=True)
    for name, each in zip(["the move", "its predictions", "its search"], times, strict=True):
        print(f"{when}, {name}: median {statistics.median(each):.0f} ms, at most {max(each):.0f}")


@contextlib.contextmanager
def serving(home: str) -> Iterator[str]:
    command = ["plywood", "serve", "--no-open", "--port", "0", "--home", home]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(iter(server.stdout or [])).strip()
        finally:
            server.kill()


@contextlib.contextmanager
def timed(name: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    print(f"{name}: {1000 * (time.perf_counter() - began):.0f} ms")


def fill(address: str, games: bytes) -> None:
    upload = call(address, "uploads", games)
    with timed(f"importing {upload['games']} games"):
        call(address, "collection", json.dumps({"upload": upload["id"], "color": "white"}).encode())
        while call(address, "job")["state"] == "running":
            time.sleep(0.05)


def open_games(page: Page, address: str) -> None:
    page.goto("about:blank")
    with timed("opening Games"):
        page.goto(f"{address}#/games")
        page.wait_for_selector("a.game")
    with timed("a search"):
        page.get_by_label("Search").fill("najdorf")
        page.wait_for_selector("a.game:not(:has-text('Najdorf'))", state="detached", strict=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path, help="one player's, enough for a fit of half a minute")
    parser.add_argument("collection", type=Path, help="games to fill the home folder with")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as home,
        sync_playwright() as playwright,
        contextlib.ExitStack() as stack,
    ):
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with serving(home) as address:
            fill(address, arguments.collection.read_bytes())
        with timed("usable after"):
            address = stack.enter_context(serving(home))
            page.goto(address)
            page.wait_for_selector("button.primary")
        open_games(page, address)
        play_line(page, address, "idle")
        upload = call(address, "uploads", arguments.games.read_bytes())
        wanted = {"upload": upload["id"], "player": upload["players"][0]["name"]}
        call(address, "opponents", json.dumps(wanted).encode())
        play_line(page, address, "fitting")
        if call(address, "job")["state"] != "running":
            raise SystemExit("the fit ended too soon; give more games")


if __name__ == "__main__":
    main()
