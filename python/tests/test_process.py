"""Pickles, forks, threads, signals and the two commands."""

import doctest
import multiprocessing
import os
import pickle
import signal
import sys
import sysconfig
import threading
from pathlib import Path

import chess
import chess.engine
import plywood
import pytest


def work(model):
    player = plywood.Player(1500, model=model, seed=1)
    player.new_game()
    bits = model.entropy(plywood.Games(games=2))["bits_per_ply"]
    return model.predict_many(["e4", "a4 e5"]), bits, player.choose("e4")


def test_a_player_pickles_with_its_model_and_its_seed(fitted):
    player, lines = plywood.Player(900, model=fitted, seed=3), ["", "e4", "d4", "c4", "a3", "e4 e5"]
    copy = pickle.loads(pickle.dumps(player))
    assert [copy.choose(line) for line in lines] == [player.choose(line) for line in lines]


def test_a_model_without_a_folder_pickles_whole(fitted):
    assert work(pickle.loads(pickle.dumps(fitted))) == work(fitted)
    thinking = plywood.Model(think=True)
    assert work(pickle.loads(pickle.dumps(thinking))) == work(thinking)


@pytest.mark.skipif(sys.platform != "linux", reason="forks are safe on Linux only")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_model_works_after_a_fork(model):
    expected, context = work(model), multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(work(model)), daemon=True)
    child.start()
    assert answers.get(timeout=120) == expected


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_ctrl_c_from_another_thread_stops_a_job_without_an_end(model, data, tmp_path):
    for job in [
        lambda: model.sample(10**9),
        lambda: model.predict_many(iter(lambda: "e4", None), top=1),
        lambda: plywood.Player().choose(nodes=10**15),
    ]:
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            job()

    def interrupt():
        while not (tmp_path / "checkpoints").exists():
            threading.Event().wait(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        plywood.train("tiny", data, out=tmp_path, steps=10**9)
    assert plywood.Model(max((tmp_path / "checkpoints").glob("step-*"))).predict().win is None


def test_progress_is_shown_when_asked_for(data, tmp_path, capsys):
    plywood.train("tiny", data, out=tmp_path / "silent", steps=1)
    assert capsys.readouterr().err == ""
    plywood.train("tiny", data, out=tmp_path / "shown", minutes=0.03, progress=True)
    assert "%, loss" in capsys.readouterr().err


def test_the_engine_is_installed():
    with chess.engine.SimpleEngine.popen_uci(
        [str(Path(sysconfig.get_path("scripts"), "plywood-uci")), "--elo", "900"]
    ) as engine:
        assert engine.options["UCI_Elo"].default == 900
        assert engine.play(chess.Board(), chess.engine.Limit(time=5)).move in chess.Board().legal_moves


def test_the_packages_example_holds():
    assert doctest.testmod(plywood) == (0, 2)
