import json
import pickle

import duckdb
import pandas as pd
import plywood
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def test_scores_are_the_commands_rows(model, games, command, tmp_path):
    (tmp_path / "games.pgn").write_text("".join(games))
    printed = command("entropy", tmp_path / "games.pgn", "--csv", tmp_path / "plies.csv")
    written, ours = pd.read_csv(tmp_path / "plies.csv"), pd.DataFrame(model.score(tmp_path / "games.pgn"))
    assert ours.date.isna().all()
    pd.testing.assert_frame_equal(ours.assign(date=written.date), written, check_dtype=False, atol=1e-6)
    assert model.entropy(games).items() <= printed.items()


def test_the_rows_are_an_arrow_stream_like_the_commands_parquet(model, games, command, tmp_path):
    (tmp_path / "games.pgn").write_text(games[0].replace("????.??.??", "2024.03.01"))
    command("annotate", tmp_path / "games.pgn", "--table", tmp_path / "plies.parquet")
    plies, written = (
        model.score(tmp_path / "games.pgn", search=True),
        pq.read_table(tmp_path / "plies.parquet"),
    )
    assert pa.table(plies.arrow).cast(written.schema).equals(written)
    assert pl.DataFrame(plies.arrow).equals(pl.DataFrame(written))
    assert pa.RecordBatchReader.from_stream(plies).read_all().equals(pa.table(plies.arrow))
    counts = duckdb.from_arrow(plies.arrow).aggregate("count(*), count(time_bits)")
    assert counts.fetchall() == [(len(written), 0)]
    assert pl.DataFrame(plies)["san"].to_list() == pickle.loads(pickle.dumps(plies))["san"]
    assert pd.DataFrame(plies).date[0] == pd.Timestamp("2024-03-01")
    parts = [model.score(plywood.Games(games, part=f"{part}/2"))["game_id"] for part in (1, 2)]
    assert sorted(parts[0] + parts[1]) == sorted(model.score(games)["game_id"])


def test_training_takes_a_device(data, tmp_path):
    with pytest.raises(ValueError, match="cuda"):
        plywood.train("tiny", data, out=tmp_path, device="cuda:x")


def test_a_skipped_game_is_warned_of(model, games):
    with pytest.warns(plywood.PlywoodWarning, match="Ke3") as caught:
        assert model.entropy([games[0], '[White "a"]\n\n1. Ke3 *'])["games"] == 1
    assert caught[0].filename == __file__


def test_sampled_games_are_annotated_rated_and_counted(model):
    games = model.sample(2, opening="e4 c5", elo=1800, max_plies=20, seed=1)
    assert games == model.sample(2, opening="e4 c5", elo=1800, max_plies=20, seed=1)
    notes = model.annotate(games, nodes=100)
    assert [it["moves"][1]["san"] for it in notes] == ["c5", "c5"]
    assert "p=" in notes[0]["pgn"]
    assert len(model.rate(games, every=1)) == 4
    assert plywood.faults(games)["plies"] == 40


def test_a_fitted_model_is_saved_whole(fitted, tmp_path):
    assert fitted.predict().best == "a2a4"
    assert fitted.fit_report["bits_after"] < fitted.fit_report["bits_before"]
    fitted.save(tmp_path)
    assert plywood.Model(tmp_path, think=True).config == fitted.config
    assert plywood.Model(tmp_path).predict("a4 e5") == fitted.predict("a4 e5")
    with pytest.raises(FileExistsError):
        fitted.save(tmp_path)


def test_runs_are_compared_and_tensorboard_reads_them(data, tmp_path):
    runs = [tmp_path / name for name in "ab"]
    for seed, run in enumerate(runs):
        trained = plywood.train("tiny", data, out=run, seed=seed, settings={"schedule.steps": 10})
    events = EventAccumulator(str(runs[1])).Reload()
    plywood.train(out=runs[1], resume=True, steps=20)
    events.Reload()
    lines = [json.loads(line) for line in (runs[1] / "metrics.jsonl").read_text().splitlines()]
    assert [it.step for it in events.Scalars("loss")] == [0, 10, 20]
    assert [it.value for it in events.Scalars("loss")] == pytest.approx([it["loss"] for it in lines])
    assert events.Scalars("validation_bits")[0].value == pytest.approx(trained["first_validation_bits"])
    compared = plywood.compare(data, {"tiny": runs, "built in": plywood.Model()})
    assert compared["groups"][1]["gain"] > 1
    assert compared["seed_spread"] > 0


def test_harmful_tuning_is_warned_of(data, tmp_path):
    with pytest.warns(plywood.PlywoodWarning, match="worse"):
        plywood.train("finetune", data, out=tmp_path, steps=2, settings={"optimizer.muon_rate": 0.5})


def test_the_command_reads_parquet_and_keeps_its_columns(model, command, tmp_path):
    table = pd.DataFrame({"id": [7, 8], "moves": [["e4"], []], "elo": [1200.0, None], "ok": [True, False]})
    table.to_parquet(tmp_path / "in.parquet")
    command("predict", "--positions", tmp_path / "in.parquet", "--out", tmp_path / "out.jsonl")
    written = pd.read_json(tmp_path / "out.jsonl", lines=True)
    pd.testing.assert_frame_equal(written[table.columns], table)
    for row, ours in zip(written.probabilities, model.predict_many(table.moves, elo=table.elo), strict=True):
        assert row == pytest.approx(ours.moves, abs=1e-6)


def test_a_review_and_an_exploration_are_the_commands(model, fitted, command, tmp_path):
    pgn = '[White "Bo"]\n[Black "Ann"]\n[BlackElo "900"]\n[Site "lichess"]\n\n1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 *\n'
    (tmp_path / "game.pgn").write_text(pgn)
    review = model.review(iter([pgn]), "ann", drills=tmp_path / "drills.pgn")
    assert review == command("review", tmp_path / "game.pgn", "--player", "ann")
    assert review["mistakes"][0]["played"] == "g8f6"
    assert "Nf6 $4" in (tmp_path / "drills.pgn").read_text()
    ours, printed = model.explore("e4", elo=900), command("explore", "--moves", "e4", "--elo", 900)
    assert [it["practical"] for it in ours["moves"]] == [it["practical"] for it in printed["moves"]]
    replies = {it["san"]: it["likeliest_reply"] for it in model.explore("a4", against=fitted)["moves"]}
    assert replies["e5"] == "h4"
