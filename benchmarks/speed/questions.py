"""Later questions to a fit beside the first, and effects on parts beside lme4. Simulated data.

    python -m benchmarks.speed.questions

The second table needs Rscript with lme4.
"""

import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import metricsdr as ms
from benchmarks.markdown import markdown
from benchmarks.speed.__main__ import seconds

PARTS, LOOPED = 1000, 100
_LMER = f"""
suppressMessages(library(lme4))
X <- read.csv("X.csv"); Y <- as.matrix(read.csv("Y.csv"))
one <- function(k) coef(summary(lmer(Y[, k] ~ arm + age + dose + (1 | person), X)))
invisible(one(1))
cat(system.time(lapply(1:{LOOPED}, one))[["elapsed"]] * {PARTS / LOOPED})
"""
QUESTIONS = {
    "association_test": (),
    "part_effects": ("dose",),
    "fitted_objects": ("dose",),
    "contrasts": ("arm",),
    "check_fit": (),
    "cooks_distance": (),
}


def visits(n, parts):
    """Four rows a person."""
    rng, person = np.random.default_rng(n), np.arange(n) // 4
    X = pd.DataFrame({"person": person, "arm": np.array(list("ab"))[person % 2]})
    X = X.assign(age=rng.normal(size=n)[person], dose=rng.normal(size=n))
    noise = rng.normal(size=(n, parts))[person] + rng.normal(size=(n, parts))
    return X, noise + np.outer(X["dose"], np.linspace(0, 0.3, parts))


def later_questions(n):
    X, values = visits(n, 100)
    start = time.perf_counter()
    str(fit := ms.fit(X, ms.Curves(values), "arm + age + dose + (1 | person)"))
    times = [time.perf_counter()]
    for name, arguments in QUESTIONS.items():
        getattr(fit, name)(*arguments)
        times.append(time.perf_counter())
    return [n, times[0] - start, *np.diff(times) / (times[0] - start)]


def beside_lmer(n):
    X, values = visits(n, PARTS)
    with tempfile.TemporaryDirectory() as folder:
        X.to_csv(Path(folder, "X.csv"), index=False)
        pd.DataFrame(values).to_csv(Path(folder, "Y.csv"), index=False)
        theirs = float(subprocess.check_output(["Rscript", "-e", _LMER], cwd=folder, text=True))

    def ours(linear):
        formula = "arm + age + dose + (1 | person)"
        return ms.part_effects(X, ms.Vectors(values), "dose", formula=formula, linear=linear)

    return [n, theirs, *(theirs / seconds(partial(ours, linear)) for linear in (True, False))]


def main():
    later_questions(60)
    rows = map(later_questions, (300, 3000))
    print("Each later question's time, over that of the fit and its table of terms:")
    print(markdown(pd.DataFrame(rows, columns=["n", "first (s)", *QUESTIONS]), 2))
    columns = ["n", "lmer (s)", "speed-up with linear=True", "by default"]
    print(markdown(pd.DataFrame(map(beside_lmer, (200, 2000)), columns=columns), 1))


if __name__ == "__main__":
    main()
