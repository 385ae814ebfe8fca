"""Reading simulated files, beside an earlier release and beside pandas' bare read_csv.

Run: python -m benchmarks.speed.reading PATH, where PATH is the src folder of that release.
Each side runs in a process of its own, and gives the best of a few runs.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import savemat

_TIMER = """
import json, sys, time, metricsdr as ms, pandas as pd
def bare(path, *_, **__):
    import pathlib, scipy.io
    if path.endswith((".dta", ".mat")):
        return (pd.read_stata if path.endswith("dta") else scipy.io.loadmat)(path)
    files = sorted(pathlib.Path(path).glob("*")) or [path]
    return [pd.read_excel(it, engine="calamine") if "xlsx" in str(it) else pd.read_csv(it)
            for it in files]
def best(read, arguments, options, times=()):
    while len(times) < 3 or sum(times) < 0.5:
        start = time.perf_counter()  # some readers run in a second process
        read(*arguments, **options)
        times += (time.perf_counter() - start,)
    return min(times)
jobs, side = json.loads(sys.argv[1]), sys.argv[2]
print([best(bare if side == "bare" else getattr(ms, name), *given) for name, *given in jobs])
"""


def jobs(folder):
    """Each job's reader, its arguments and its options, by name."""
    rng = np.random.default_rng(0)

    def table(n, m):
        ids = pd.Index([f"s{k}" for k in range(n)], name="id")
        return pd.DataFrame(rng.normal(size=(n, m)).round(4), ids)

    def saved(frame, name, **options):
        (frame.to_excel if name.endswith("xlsx") else frame.to_csv)(folder / name, **options)
        return str(folder / name)

    def response(path, kind, **options):
        return "read_response", [path, kind, "id"], options

    people = table(50_000, 10).add_prefix("x").assign(sex=rng.choice(["f", "m"], 50_000))
    long = saved(table(1000, 1000).stack().rename_axis(["id", "t"]).rename("v"), "long.csv")
    points = table(1000, 1)[0]
    distances = pd.DataFrame(np.abs(points.values[:, None] - points.values), points.index)
    distances.columns = list(points.index)
    (folder / "nets").mkdir()
    for k in range(100):
        saved(table(90, 90).abs(), f"nets/s{k}.csv", header=False, index=False)
    people.to_stata(folder / "x.dta")
    savemat(folder / "y.mat", {"fc": rng.random((90, 90, 200))}, do_compression=True)
    return {
        "Stata, 50,000 × 11": ("read_predictors", [str(folder / "x.dta"), "id"], {}),
        "MATLAB, 200 of 90 × 90": response(str(folder / "y.mat"), "network"),
        "predictors, 50,000 × 11": ("read_predictors", [saved(people, "x.csv"), "id"], {}),
        "a workbook, 3,000 × 11": ("read_predictors", [saved(people[:3000], "x.xlsx"), "id"], {}),
        "samples, 200 × 100": response(saved(table(200, 100), "small.csv"), "distribution"),
        "samples, 20,000 × 100": response(saved(table(20_000, 100), "y.csv"), "distribution"),
        "counts, 200 × 5,000": response(
            saved((100 * table(200, 5000).abs()).astype(int).add_prefix("otu"), "otu.csv"),
            "composition",
        ),
        "long samples, 1,000,000 rows": response(long, "distribution", value="v"),
        "long curves, 1,000,000 rows": response(long, "curve", value="v", time="t"),
        "distances, 1,000 × 1,000": response(saved(distances, "d.csv"), "distances"),
        "100 files of 90 × 90": response(str(folder / "nets"), "network"),
    }


def seconds(work, side, **environment):
    command = [sys.executable, "-c", _TIMER, json.dumps(list(work.values())), side]
    return json.loads(subprocess.check_output(command, env=os.environ | environment))


def main(release):
    with tempfile.TemporaryDirectory() as folder:
        work = jobs(Path(folder))
        sides = seconds(work, ""), seconds(work, "", PYTHONPATH=release), seconds(work, "bare")
    print("| file | ours (ms) | the release | speed-up | bare pandas |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for name, ours, earlier, bare in zip(work, *sides, strict=True):
        cells = f"{1e3 * ours:.0f} | {1e3 * earlier:.0f} | {earlier / ours:.2f}× | {1e3 * bare:.0f}"
        print(f"| {name} | {cells} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
