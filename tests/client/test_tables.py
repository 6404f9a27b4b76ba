"""Parquet files from pyarrow give what the same games give in PGN."""

import datetime
import decimal
import json
import os
import random
import subprocess
from pathlib import Path

import chess.pgn
import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

BINARIES = os.environ.get("PLYWOOD_BINARIES", "target/release")


def prepare(path, *flags):
    command = [f"{BINARIES}/plywood", "prepare", path, "--overwrite", "--out", f"{path}.data", *flags]
    return subprocess.run(command, check=False, capture_output=True, text=True)


def shards(path, *flags):
    """Their names hold their checksums."""
    done = prepare(path, *flags)
    assert done.returncode == 0, done.stderr
    return sorted(shard.name for shard in Path(f"{path}.data").glob("*.shard"))


@pytest.fixture
def table(tmp_path):
    """In the types of Lichess's tables, beside `games.pgn`."""
    rows, texts = [], []
    with open("datasets/example.pgn") as file:
        while len(rows) < 40 and (game := chess.pgn.read_game(file)):
            day = datetime.date(2015, 12, 10) + datetime.timedelta(len(rows))
            game.headers["UTCDate"] = day.strftime("%Y.%m.%d")
            ratings = {tag: int(game.headers[tag]) for tag in ["WhiteElo", "BlackElo"] if tag in game.headers}
            moves = game.accept(chess.pgn.StringExporter(headers=False, columns=None))
            typed = {"UTCDate": day, "UTCTime": datetime.time(9, 30), "WhiteTitle": None, "movetext": moves}
            rows.append({**game.headers, **ratings, **typed})
            texts.append(f"{game}\n\n")
    (tmp_path / "games.pgn").write_text("".join(texts))
    return pa.Table.from_pylist(rows)


@pytest.mark.parametrize("compression", ["none", "snappy", "zstd", "gzip"])
def test_parquet_gives_the_shards_of_pgn(tmp_path, table, compression):
    pq.write_table(table, tmp_path / "games.parquet", compression=compression, row_group_size=7)
    assert shards(tmp_path / "games.parquet") == shards(tmp_path / "games.pgn")


def test_a_column_of_another_name_must_be_named(tmp_path, table):
    pq.write_table(table.rename_columns({"movetext": "played"}), tmp_path / "other")
    assert '"played"' in prepare(tmp_path / "other").stderr
    assert shards(tmp_path / "other", "--column", "moves=played") == shards(tmp_path / "games.pgn")


def test_damage_is_named_and_is_no_crash(tmp_path, table):
    path, chance = tmp_path / "games.parquet", random.Random(0)
    pq.write_table(table, path, write_page_checksum=True)
    whole = path.read_bytes()
    path.write_bytes(whole[:-100])
    assert "cut off or damaged" in prepare(path).stderr
    for _ in range(60):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] ^= 1 << chance.randrange(8)
        path.write_bytes(damaged)
        done = prepare(path)
        assert done.returncode in (0, 1) and "panicked" not in done.stderr, done.stderr
        assert done.returncode == 0 or "games.parquet" in done.stderr


@pytest.mark.parametrize("int96", [False, True])
def test_columns_that_pass_through_keep_every_digit(tmp_path, int96):
    moment, big = 1_700_000_000_123_456_789, "1234567890123456789012345.678"
    columns = {
        "moves": ["e4"],
        "at": pa.array([moment], pa.timestamp("ns")),
        "time": pa.array([1_000_000_001], pa.time64("ns")),
        "big": pa.array([decimal.Decimal(big)], pa.decimal128(38, 3)),
        "whole": pa.array([10**30], pa.decimal128(38, 0)),
        "most": pa.array([2**64 - 1], pa.uint64()),
        "floats": [[1e300, float("inf")]],
        "bytes": [b"\xff\x00"],
    }
    pq.write_table(pa.table(columns), tmp_path / "in.parquet", use_deprecated_int96_timestamps=int96)
    command = [f"{BINARIES}/plywood", "predict", "--positions", tmp_path / "in.parquet", "--json"]
    row = json.loads(subprocess.check_output(command), parse_float=decimal.Decimal)
    assert [row[name] for name in columns] == [
        "e4",
        "2023-11-14 22:13:20.123456789",
        "00:00:01.000000001",
        decimal.Decimal(big),
        10**30,
        2**64 - 1,
        [decimal.Decimal("1e300"), "inf"],
        "ff00",
    ]


@pytest.mark.parametrize(
    ("megabytes", "cause"), [(20, "longer than 16 MiB"), (150, "unpacks to over 128 MiB")]
)
def test_an_outsize_cell_is_refused_and_the_server_lives(tmp_path, serve, megabytes, cause):
    pq.write_table(pa.table({"moves": [" " * (megabytes << 20)]}), tmp_path / "in", compression="zstd")
    server = serve()
    status, answer = server.request("POST", "uploads", (tmp_path / "in").read_bytes())
    assert (status, cause in answer["error"], server.call("GET", "games")) == (400, True, []), answer


def plywood(*arguments):
    subprocess.run([f"{BINARIES}/plywood", *arguments], check=True, capture_output=True)


def test_the_table_of_plies_opens_everywhere_with_types_and_nulls(tmp_path, table):
    for ending in ["parquet", "parquet", "csv"]:
        out = tmp_path / f"plies.{ending}"
        plywood("annotate", tmp_path / "games.pgn", "--games", "3", "--table", out, "--overwrite")
    path = str(tmp_path / "plies.parquet")
    read, text = pq.read_table(path), pd.read_csv(tmp_path / "plies.csv")
    types = {
        "rating": "int64",
        "bits": "float",
        "date": "date32[day]",
        "verdict": "string",
        "time_bits": "float",
    }
    assert {name: str(read.schema.field(name).type) for name in types} == types
    assert read["time_bits"].null_count == len(text) > read["verdict"].null_count > 0
    assert pl.read_parquet(path)["date"][0] == datetime.date(2015, 12, 10)
    assert duckdb.read_parquet(path).aggregate("count(verdict)").fetchall() == [(text.verdict.count(),)]
    typed = pd.read_parquet(path).astype({"date": str}).fillna({"verdict": "", "opening": "", "eco": ""})
    text = text.fillna({"verdict": "", "opening": "", "eco": ""})
    pd.testing.assert_frame_equal(typed, text, check_dtype=False, atol=1e-5)


def test_predictions_as_parquet_keep_the_inputs_types(tmp_path):
    columns = {
        "moves": ["e4", "e5", "d4"],
        "at": pa.array([1, None, 3], pa.timestamp("ns")),
        "nested": [[{"a": 1}], [], None],
    }
    pq.write_table(pa.table(columns), tmp_path / "in.parquet", row_group_size=2)
    (tmp_path / "in.csv").write_text("moves,id,elo,x\ne4,007,1500,1\ne5,8,,2.5\n")
    for name in ["parquet", "csv"]:
        plywood("predict", "--positions", tmp_path / f"in.{name}", "--out", tmp_path / f"{name}.parquet")
    read, given = pq.read_table(tmp_path / "parquet.parquet"), pq.read_table(tmp_path / "in.parquet")
    assert read.select(list(columns)).equals(given)
    assert read["top_san"].to_pylist() == ["e5", None, "d5"]
    assert [str(read[name].type) for name in ["win", "white_elo_used", "error"]] == [
        "double",
        "int64",
        "string",
    ]
    own = pq.read_table(tmp_path / "csv.parquet").select(["id", "elo", "x"])
    assert own.to_pydict() == {"id": ["007", "8"], "elo": [1500, None], "x": [1, 2.5]}
