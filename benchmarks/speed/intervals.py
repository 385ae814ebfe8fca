"""Seconds for MetricSDR's fit and its bootstrap, beside those of another version.

Run: python -m benchmarks.speed.intervals SRC, where SRC is the other version's src folder.
"""

import json
import os
import subprocess
import sys
import time

import pandas as pd

import metricsdr as ms
from benchmarks.markdown import markdown

FITS = [("distribution-1", 200), ("functional-2", 200), ("distribution-3", 3000)]
FITS += [("distribution-1", 30_000)]
BOOTSTRAPS = [("distribution-1", 200), ("distribution-3", 300), ("distribution-3", 3000)]


def seconds(function, *arguments, repeats):
    def once():
        start = time.perf_counter()
        function(*arguments)
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def timings():
    times = {}
    for design, n in FITS:
        sample = ms.simulate(design, n, 10, 0)
        times[f"fit, {design}, n = {n}"] = seconds(
            ms.MetricSDR().fit, sample.X, sample.Y, repeats=4
        )
    for design, n in BOOTSTRAPS:
        sample = ms.simulate(design, n, 10, 0)
        arguments = ms.MetricSDR(len(sample.basis)), sample.X, sample.Y
        times[f"bootstrap, {design}, n = {n}"] = seconds(ms.bootstrap, *arguments, repeats=1)
    return times


def main(source):
    command = [sys.executable, "-m", "benchmarks.speed.intervals"]
    theirs = json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": source}))
    table = pd.DataFrame({"this version": timings(), "the other": theirs})
    table["times faster"] = table["the other"] / table["this version"]
    print(markdown(table.reset_index(names="task")))


if __name__ == "__main__":
    main(sys.argv[1]) if sys.argv[1:] else print(json.dumps(timings()))
