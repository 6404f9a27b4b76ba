#!/usr/bin/env python3
"""positions.py TABLE.csv: `predict_many` beside `plywood predict --positions`, on the column `fen`."""

import argparse
import csv
import resource
import subprocess
import time

import plywood

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table")
parser.add_argument("--binary", default="plywood")
arguments = parser.parse_args()

with open(arguments.table, encoding="utf-8", newline="") as table:
    fens = [row["fen"] for row in csv.DictReader(table)]

began = time.perf_counter()
command = [arguments.binary, "predict", "--positions", arguments.table, "--elo", "1500"]
subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
print(f"the command: {len(fens) / (time.perf_counter() - began):.0f} positions/s")

model = plywood.Model()
before, began = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
predictions = model.predict_many(fens, elo=1500)
rate = len(predictions) / (time.perf_counter() - began)
grown = 1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / len(fens)
print(f"predict_many: {rate:.0f} positions/s, {grown:.0f} bytes each")
