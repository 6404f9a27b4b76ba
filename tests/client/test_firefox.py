"""Each screen's main job in Firefox, through Mozilla's own driver."""

import shutil
import socket

import pytest
from marionette_driver import By, Wait, errors
from marionette_driver.marionette import Marionette


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def until(self, action):
        early = (
            errors.NoSuchElementException,
            errors.StaleElementException,
            errors.ElementNotInteractableException,
        )
        return Wait(self.driver, timeout=60, ignored_exceptions=early).until(lambda _: action())

    def find(self, path):
        return self.until(lambda: self.driver.find_element(By.XPATH, path))

    def see(self, text):
        self.find(f'//body[contains(., "{text}")]')

    def press(self, text, within="main"):
        path = f'//{within}//*[self::a or self::button][starts-with(., "{text}")]'
        self.until(lambda: self.driver.find_element(By.XPATH, path).click() or True)

    def fill(self, label, text):
        self.find(f'//label[starts-with(., "{label}")]/*[self::input or self::textarea]').send_keys(text)

    def drag(self, uci):
        start, end = (self.find(f'//*[@data-square="{it}"]') for it in (uci[:2], uci[2:]))
        mouse = lambda: self.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        self.until(lambda: mouse().click(start).perform() or "legal move" in end.get_attribute("aria-label"))
        mouse().pointer_move(0, 0, origin=start).pointer_down().pointer_move(
            0, 0, origin=end
        ).pointer_up().perform()


@pytest.fixture
def firefox(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log = str(tmp_path / "gecko.log")
    driver = Marionette(bin=shutil.which("firefox-esr"), port=port, headless=True, gecko_log=log)
    try:
        driver.start_session({"unhandledPromptBehavior": "ignore"})
        driver.set_window_rect(width=1280, height=900)
        yield Firefox(driver)
    finally:
        driver.cleanup()


def test_every_screen_does_its_job(firefox, server, export, tmp_path):
    file = tmp_path / "games.pgn"
    file.write_text(export)
    firefox.driver.navigate(server.address)
    firefox.press("Play")
    firefox.drag("e2e4")
    firefox.find('//*[contains(@class, "moves")]/button[2]')

    firefox.press("Games", "nav")
    firefox.fill("Drop a PGN export", str(file))
    firefox.press("This is me")
    firefox.see("2024.12.01 · Black")

    firefox.press("Review", "nav")
    firefox.press("Review my games")
    firefox.see("You allow too many mates in one.")

    firefox.press("Train", "nav")
    firefox.see("Black to move")
    firefox.drag("g7g6")
    firefox.see("g6 works.")

    firefox.press("Explore", "nav")
    firefox.see("Best in practice")
    firefox.drag("d2d4")
    firefox.see("Queen's Pawn Game")
    firefox.fill("Comment", "Solid")
    firefox.fill("The study's name", "Mine")
    firefox.press("Save as a study")
    firefox.see("Saved.")
    firefox.driver.refresh()
    firefox.see("1. d4Solid")

    firefox.press("Prepare", "nav")
    firefox.press("Learn")
    firefox.find('//label[starts-with(., "Their colour")]//option[.="Black"]').click()
    firefox.press("Prepare")
    firefox.see("What they will play")
