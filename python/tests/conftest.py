import json
import signal
import subprocess
import sysconfig
from pathlib import Path

import plywood
import pytest


@pytest.fixture(scope="session", autouse=True)
def ctrl_c():
    """A shell's background job starts with it ignored, and the tests that send it would never end."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def model():
    return plywood.Model()


@pytest.fixture(scope="session")
def games():
    return list(plywood.Games(games=12))


@pytest.fixture(scope="session")
def command():
    """The wheel's own `plywood`."""

    def run(*arguments):
        words = [Path(sysconfig.get_path("scripts"), "plywood"), *map(str, arguments), "--json"]
        return json.loads(subprocess.run(words, check=True, capture_output=True).stdout)

    return run


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    plywood.prepare(plywood.Games(games=100), folder, validation=0.1)
    return folder


@pytest.fixture(scope="session")
def fitted(model):
    pgn = "".join(f'[White "Ann"]\n[Date "2024.01.0{day}"]\n\n1. a4 e5 2. h4 *\n\n' for day in range(1, 8))
    return model.fit(pgn, "Ann")
