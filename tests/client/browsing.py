"""What a user does on the page. With SCREENSHOTS set to a folder, `look` leaves pictures there."""

import os
from pathlib import Path

from playwright.sync_api import expect

AXE = Path(__file__).parents[2] / "web" / "node_modules" / "axe-core" / "axe.min.js"
VIOLATIONS = """async () =>
    (await axe.run()).violations.flatMap(({ id, nodes }) => nodes.map((it) => [id, it.html, it.failureSummary]))"""
expect.set_options(timeout=60_000)


def look(page, name):
    """Narrow and dark, then wide and light: nothing overflows, and axe-core objects to nothing."""
    assert page.locator("img:not([src^='/pieces/'])").count() == 0
    page.evaluate(f"() => {{ if (!window.axe) {{ {AXE.read_text()} }} }}")
    size = page.viewport_size
    for width, scheme in [(360, "dark"), (1280, "light")]:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(VIOLATIONS) == []
        if "SCREENSHOTS" in os.environ:
            page.screenshot(path=Path(os.environ["SCREENSHOTS"], f"{name}-{width}.png"), full_page=True)
    page.set_viewport_size(size)


def square(page, name):
    return page.locator(f"[data-square={name}]")


def touch(page, target):
    (target.tap if page.is_phone else target.click)()


def press(page, name, role="button"):
    touch(page, page.get_by_role(role, name=name, exact=True))


def move(page, uci):
    """Once the board takes it."""
    start, end = square(page, uci[:2]), square(page, uci[2:])
    for _ in range(300):
        touch(page, start)
        if "legal move" in end.get_attribute("aria-label"):
            break
        page.wait_for_timeout(50)
    touch(page, end)


def type_move(page, word):
    page.get_by_label("Type a move").fill(word)
    page.keyboard.press("Enter")


def upload(page, text):
    page.locator("[type=file]").set_input_files(
        {"name": "games.pgn", "mimeType": "text/plain", "buffer": text.encode()}
    )


def downloaded(page, name, role="button"):
    with page.expect_download() as download:
        press(page, name, role)
    return download.value.path().read_text()
