"""A running `plywood serve`, and its page in Chromium."""

import http.client
import json
import os
import resource
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

pytest.register_assert_rewrite("browsing")

BINARIES = Path(os.environ.get("PLYWOOD_BINARIES", "target/release")).resolve()
MEMORY_CAP = 3 << 30


class Server:
    def __init__(self, home, port=0):
        command = [BINARIES / "plywood", "serve", "--no-open", "--port", str(port), "--home", home]
        self.home, self.process = home, subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        if hasattr(resource, "prlimit"):
            resource.prlimit(self.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        self.address = self.process.stdout.readline().strip()
        self.port = int(self.address.strip("/").rpartition(":")[2])

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def request(self, method, route, body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request(
            method, f"/api/v1/{route}", json.dumps(body) if isinstance(body, dict) else body, headers or {}
        )
        response = connection.getresponse()
        return response.status, json.load(response)

    def call(self, method, route, body=None):
        status, answer = self.request(method, route, body)
        assert status == 200, answer
        return answer

    def finish(self):
        while (job := self.call("GET", "job"))["state"] == "running":
            time.sleep(0.05)
        return job

    def bring(self, pgn, player):
        self.call("POST", "collection", {"upload": self.call("POST", "uploads", pgn)["id"], "player": player})
        return int(self.finish()["result"])


@pytest.fixture
def serve(tmp_path):
    """Starts one more on the same folder at each call."""
    started = []

    def serve(port=0):
        started.append(Server(tmp_path / "home", port))
        return started[-1]

    yield serve
    for server in started:
        if server.process.poll() is None:
            server.kill()


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def page(server, request):
    """It fails on an error of the page's, or a request to anywhere else. Its parameter may be `phone`."""
    is_phone = getattr(request, "param", None) == "phone"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        size = {"width": 360 if is_phone else 1280, "height": 800}
        page, faults = browser.new_page(viewport=size, has_touch=True, is_mobile=is_phone), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda it: "Failed to load resource" in it.text or faults.append(it.text))
        page.on("request", lambda it: it.url.startswith((server.address, "blob:")) or faults.append(it.url))
        page.questions, page.is_phone = [], is_phone
        page.on("dialog", lambda dialog: (page.questions.append(dialog.message), dialog.accept()))
        yield page
        assert faults == []


@pytest.fixture
def export():
    """Games that one player loses in one way. The name is markup, and must stay text."""
    tags = (
        '[White "w{0}"]\n[Black "<img src=x>"]\n[WhiteElo "900"]\n[BlackElo "900"]\n[Date "2024.{0:02}.01"]'
    )
    return "".join(
        f"{tags.format(day)}\n\n1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0\n\n" for day in range(1, 13)
    )
