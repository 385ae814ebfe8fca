"""A whole analysis with its saved report, beside that of an earlier checkout. Simulated data.

    python -m benchmarks.speed.analysis PATH_OF_THE_EARLIER_CHECKOUT [--large]

Each run has a process of its own, with its kernels compiled beforehand. `--large` takes about a
quarter of an hour: 20,000 and 100,000 distributions, and the memory that the optional steps add.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.markdown import markdown
from benchmarks.speed.job import networks, samples

ROOT = Path(__file__).parents[2]
# Each job, and whether the earlier checkout runs it too.
QUICK = [("distributions", 300, True), ("distributions", 3000, True), ("curves", 500, True)]
LARGE = [
    ("distributions", 20_000, True),
    ("distributions, the fit alone", 20_000, False),
    ("distributions", 100_000, False),
    ("distributions, the fit alone", 100_000, False),
    ("networks of 400 nodes", 500, False),
    ("networks of 400 nodes, the fit alone", 500, False),
]


def work(job, n):
    """The call to time."""
    import metricsdr as ms

    rng = np.random.default_rng(0)
    if job == "curves":
        from matplotlib.figure import Figure

        Y, figure = ms.Curves(rng.normal(size=(n, 20 * n))), Figure()
        return lambda out: ms.plots.curves(Y, rng.normal(size=n), ax=figure.gca()).figure.savefig(
            Path(out, "curves.svg"), dpi=200
        )
    if job.startswith("networks"):
        values, kind = networks(n, 400 if n > 100 else 10), ms.Networks
        X = rng.normal(size=(n, 5))
        X[:, 0] += 20 * values.mean(axis=(1, 2)) / 0.5
    else:
        (X, values), kind = samples(n), ms.Distributions
    options = {}
    if job.endswith("alone"):
        from metricsdr.report.words import OPTIONAL_STEPS

        options["skip"] = OPTIONAL_STEPS
    return lambda out: ms.analyze(X, kind(values), **options).save(out)


def measure(job, n):
    with TemporaryDirectory() as out:
        work(job, 60)(out)
        call, start = work(job, n), time.perf_counter()
        call(out)
        seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps([seconds, peak / (1e9 if sys.platform == "darwin" else 1e6)]))


def measured_in(checkout, job, n):
    code = f"from benchmarks.speed.analysis import measure; measure({job!r}, {n})"
    paths = os.pathsep.join(map(str, [Path(checkout).absolute() / "src", ROOT]))
    environment = os.environ | {"PYTHONPATH": paths}
    return json.loads(subprocess.check_output([sys.executable, "-c", code], env=environment))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier")
    parser.add_argument("--large", action="store_true")
    arguments, rows = parser.parse_args(), []
    for job, n, compared in LARGE if arguments.large else QUICK:
        ours = measured_in(ROOT, job, n)
        earlier = measured_in(arguments.earlier, job, n) if compared else [np.nan] * 2
        name = "drawing curves of 10,000 points" if job == "curves" else job
        rows.append([name, f"{n:,}", *ours, *earlier, earlier[0] / ours[0]])
    columns = ["job", "n", "seconds", "GB", "earlier seconds", "earlier GB", "times as fast"]
    print(markdown(pd.DataFrame(rows, columns=columns), 2))


if __name__ == "__main__":
    main()
