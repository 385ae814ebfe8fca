"""Each feature through the command line at a terminal: its time, and its longest silence.

    python -m benchmarks.speed.terminal PATH_OF_AN_EARLIER_CHECKOUT [pattern]

The data are simulated. The earlier checkout runs the same command where it has the options.
"""

import os
import pty
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.speed.job import networks, samples

ROOT = Path(__file__).parents[2]
SIZES = 200, 2000
ANALYZE = "analyze X.csv {} --id id --out report --columns x0,x1,x2,x3,x4,x5,arm"
CURVES = "--object wave=curve:curves.csv"
SAMPLES = ANALYZE.format("samples.csv --kind distribution")
# Each command, and whether the earlier checkout has it.
COMMANDS = {
    "distributions": (SAMPLES, True),
    "--adjust": (f"{SAMPLES} --adjust x6", True),
    "--groups": (f"{SAMPLES} --groups person", True),
    "--dates": (f"{SAMPLES} --dates day", False),
    "--coordinates": (f"{SAMPLES} --coordinates x8,x9", False),
    "--linear": (f"{SAMPLES} --linear", False),
    "--formula": (f"{SAMPLES} --formula x0*arm+x1+spline(x2)", False),
    "--sensitivity": (f"{SAMPLES} --sensitivity", False),
    "--object": (f"{SAMPLES} {CURVES}", False),
    "--save-model": (f"{SAMPLES} --save-model model.npz", False),
    "predict": ("predict model.npz X.csv --id id --out predicted", False),
    "1,000 predictors": (
        "analyze wide.csv samples.csv --kind distribution --id id --out many",
        False,
    ),
    "curves": (ANALYZE.format("curves.csv --kind curve"), True),
    "networks of 60 nodes": (ANALYZE.format("networks.npy --kind network"), True),
    "300 taxa": (ANALYZE.format("counts.csv --kind composition"), True),
    "UniFrac": (
        ANALYZE.format("counts.csv --kind composition --tree tree.csv --metric weighted-unifrac"),
        False,
    ),
    "a survey": (f"{SAMPLES} --sample-weight weight --strata stratum --groups psu", False),
    "--impute": (f"{SAMPLES.replace('X.csv', 'gaps.csv')} --impute", False),
    "own times": (ANALYZE.format("visits.csv --kind curve --time day --value cm"), False),
    "maps": (ANALYZE.format("maps.npy --kind map"), False),
    "labels": (ANALYZE.format(f"X.csv --kind label --value died {CURVES}"), False),
    "survival": (
        ANALYZE.format(f"X.csv --kind survival --time months --value died {CURVES}"),
        False,
    ),
    "distances": ("distances samples.csv --kind distribution --id id --out D.csv", True),
    "a distance matrix": (ANALYZE.format("D.csv --kind distances"), True),
}
WITHOUT_FILES = {"demo": ("demo", True), "reproduce": ("reproduce --repeats 2", True)}


def write_files(n, folder):
    rng, (X, values) = np.random.default_rng(1), samples(n)
    ids, taxa = pd.Index([f"s{k}" for k in range(n)], name="id"), np.arange(300, 600)
    table = pd.DataFrame(X, ids).add_prefix("x")
    people = [f"p{k // 4}" for k in range(n)]
    study = table.assign(arm=rng.choice(["a", "b"], n), person=people, day=range(n))
    study = study.assign(weight=rng.uniform(1, 5, n), stratum=study.day % 15, psu=study.day % 2)
    months = rng.exponential(np.exp(X[:, 0] / 2))
    study.assign(months=months.clip(max=1), died=1 * (months < 1)).to_csv(folder / "X.csv")
    study.assign(x1=study.x1.mask(rng.random(n) < 0.2)).to_csv(folder / "gaps.csv")
    days = rng.uniform(10, 150, (n, 8)).cumsum(axis=1)
    heights = 50 + np.sqrt(days) + X[:, :1] + rng.normal(size=(n, 1)) + rng.normal(size=(n, 8)) / 2
    visits = {"day": days.ravel().round(2), "cm": heights.ravel().round(1)}
    pd.DataFrame(visits, ids.repeat(8)).to_csv(folder / "visits.csv")
    np.save(folder / "maps.npy", rng.normal(size=(n, 6, 6, 20)) + X[:, :1, None, None] / 4)
    extra = pd.DataFrame(rng.normal(size=(n, 990)).round(3), ids).add_prefix("z")
    table.join(extra).to_csv(folder / "wide.csv")
    pd.DataFrame(values.round(3), ids).to_csv(folder / "samples.csv")
    curves = np.sin(np.arange(96) / 15 + X[:, :1] / 2) + rng.normal(size=(n, 96))
    pd.DataFrame(curves.round(3), ids).to_csv(folder / "curves.csv")
    np.save(folder / "networks.npy", networks(n, 60) * np.exp(X[:, :1, None] / 4))
    rates = np.exp(rng.normal(size=300) + X[:, :1] * rng.normal(0, 0.2, 300))
    counts = rng.multinomial(2000, rates / rates.sum(axis=1, keepdims=True))
    pd.DataFrame(counts, ids, taxa).add_prefix("t").to_csv(folder / "counts.csv")
    nodes = np.arange(2, 600)
    ends = {"parent": nodes // 2, "child": nodes}
    tree = pd.DataFrame(ends).map("t{}".format).assign(length=rng.random(len(nodes)))
    tree.to_csv(folder / "tree.csv", index=False)


def at_a_terminal(checkout, line, folder):
    """Seconds in all, and the most that passed with nothing written."""
    ours, theirs = pty.openpty()
    command = [sys.executable, "-c", "from metricsdr.cli.main import main; main()", *line.split()]
    environment = os.environ | {
        "PYTHONPATH": str(Path(checkout).absolute() / "src"),
        "TERM": "xterm",
    }
    times, written = [time.perf_counter()], b""
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=theirs, stderr=theirs)
    os.close(theirs)
    with suppress(OSError):  # how Linux says that the other end has closed
        while chunk := os.read(ours, 1 << 16):
            times.append(time.perf_counter())
            written += chunk
    os.close(ours)
    if process.wait() or b"could not be computed" in written:
        raise SystemExit(f"{line} failed:\n{written[-1500:].decode(errors='replace')}")
    times.append(time.perf_counter())
    return times[-1] - times[0], np.diff(times).max()


def main(earlier, pattern=""):
    print("| command | n | seconds | longest silence | earlier seconds |\n| --- |" + " ---: |" * 4)
    for n, commands in [(None, WITHOUT_FILES), *((n, COMMANDS) for n in SIZES)]:
        with TemporaryDirectory() as ours, TemporaryDirectory() as theirs:
            for folder in (ours, theirs) if n else ():
                write_files(n, Path(folder))
            for name, (line, compared) in commands.items():
                if re.search(pattern, f"{name} {n}"):
                    seconds, silence = at_a_terminal(ROOT, line, ours)
                    before = f"{at_a_terminal(earlier, line, theirs)[0]:.1f}" if compared else ""
                    cells = name, n or "", f"{seconds:.1f}", f"{silence:.1f}", before
                    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
