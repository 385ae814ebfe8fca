"""False findings and power on simulated data whose sample sizes or depths differ.

python -m benchmarks.sampling_noise [level] [power] [--samples 100] [--only WORD]

Each table gives the share of samples in which x0 is significant at 5%, by `predictor_tests` and,
in brackets, by `association_test`.
"""

import argparse

import numpy as np
import pandas as pd

import metricsdr as ms
from benchmarks.markdown import markdown
from metricsdr.data.sampling_noise import without_size_effects

N = 200


def samples(rng, sizes, shift):
    return ms.Distributions([rng.normal(mean, 1, m) for mean, m in zip(shift, sizes, strict=True)])


def histograms(rng, sizes, shift):
    edges = np.linspace(-3, 3, 13)
    draws = (rng.normal(mean, 1, m).clip(-3, 3) for mean, m in zip(shift, sizes, strict=True))
    return ms.Distributions.from_histograms([np.histogram(y, edges)[0] for y in draws], edges)


def clouds(rng, sizes, shift):
    points = [rng.normal(mean, 1, (m, 2)) for mean, m in zip(shift, sizes, strict=True)]
    return ms.PointClouds(points, metric=ms.metrics.SlicedWasserstein(n_directions=4))


def reads(rng, sizes, shift, metric="hellinger", added=0):
    logs = 2.5 * rng.normal(size=1000) + rng.normal(size=(len(sizes), 1000))
    shares = np.exp(logs + np.outer(shift, rng.normal(size=1000)))
    counts = rng.multinomial(5 * sizes, shares / shares.sum(axis=1, keepdims=True))
    return ms.Compositions(counts + added, metric=metric)


KINDS = {
    "samples": samples,
    "reads": reads,
    "reads, Bray-Curtis": lambda *given: reads(*given, "bray-curtis"),
    "reads plus 1, Aitchison": lambda *given: reads(*given, "aitchison", 1),
    "histograms": histograms,
    "clouds": clouds,
}


def _scattered(rng, logs, sd=0.5):
    return 70 * np.exp(logs + sd * rng.normal(size=N))


def _one_failed(rng, sizes):
    sizes[rng.integers(N)] = 2
    return sizes


ARM = np.arange(N) % 2
# For each design: whether x0 is an arm, and the sizes from the generator and X.
SIZES = {
    "twice, by arm": (True, lambda rng, X: 50 + 50 * ARM),
    "ten times, by arm": (True, lambda rng, X: 50 + 450 * ARM),
    "twice, by arm, one failed": (True, lambda rng, X: _one_failed(rng, 50 + 50 * ARM)),
    "twice, by arm, scattered": (True, lambda rng, X: _scattered(rng, 0.7 * ARM, 0.8)),
    "slightly, by arm": (True, lambda rng, X: _scattered(rng, 0.15 * ARM)),
    "spread, by arm": (True, lambda rng, X: _scattered(rng, 0, 0.1 + 0.7 * ARM)),
    "trend": (False, lambda rng, X: _scattered(rng, 0.5 * X[:, 0], 0.3)),
    "U shape": (False, lambda rng, X: _scattered(rng, np.abs(X[:, 0]) - 0.5, 0.3)),
    "step": (False, lambda rng, X: _scattered(rng, 1.5 * (X[:, 0] > 0.5))),
    "product": (False, lambda rng, X: _scattered(rng, np.tanh(X[:, 0] * X[:, 1]))),
    "unrelated": (True, lambda rng, X: _scattered(rng, 0, 0.8)),
    "unrelated, one failed": (True, lambda rng, X: _one_failed(rng, _scattered(rng, 0, 0.3))),
}
LEVEL = [
    *((kind, sizes) for kind in ("samples", "reads") for sizes in SIZES),
    *((kind, sizes) for kind in list(KINDS)[2:] for sizes in ("twice, by arm", "trend")),
]
POWER = [
    (kind, sizes, effect)
    for kind, effect in [("samples", 0.1), ("reads", 0.15)]
    for sizes in (
        "twice, by arm",
        "twice, by arm, one failed",
        "twice, by arm, scattered",
        "unrelated",
        "unrelated, one failed",
    )
]
TREATMENTS = {
    "default": without_size_effects,
    "untouched": lambda Y, X: Y.without_sizes(),
    "all to the smallest": lambda Y, X: Y.subsampled(Y.sizes.min(), np.random.default_rng(0)),
}


def study(seed, kind, sizes, effect=0.0):
    """With an effect, subjects also differ among themselves, by about a small sample's noise."""
    rng = np.random.default_rng([seed, list(KINDS).index(kind), list(SIZES).index(sizes)])
    by_arm, draw = SIZES[sizes]
    X = rng.normal(size=(N, 4))
    X[:, 0] = ARM if by_arm else X[:, 0]
    shift = effect * (X[:, 0] + rng.normal(size=N))
    return X, KINDS[kind](rng, np.maximum(draw(rng, X), 2).astype(int), shift)


def rejected(design, treatment, seeds):
    found = []
    for seed in seeds:
        X, Y = study(seed, *design)
        Y = TREATMENTS[treatment](Y, X).without_sizes().stored()
        each = ms.predictor_tests(X, Y, n_permutations=199).table()["pvalue"].iloc[0]
        found.append([each, ms.association_test(X, Y, n_permutations=199).pvalue])
    return "{:.3f} ({:.3f})".format(*(np.array(found) <= 0.05).mean(axis=0))


def table(designs, samples_of, first_seed):
    rows = [
        [
            *design[:2],
            *(
                rejected(design, name, range(first_seed, first_seed + count))
                for name, count in samples_of.items()
            ),
        ]
        for design in designs
    ]
    names = [f"{name}, {count} samples" for name, count in samples_of.items()]
    return markdown(pd.DataFrame(rows, columns=["response", "sizes", *names]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["level", "power"])
    parser.add_argument("--samples", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the designs whose names contain this")
    given = parser.parse_args()
    for name, designs, samples_of in [
        ("level", LEVEL, {"default": given.samples, "untouched": -(-given.samples // 10)}),
        ("power", POWER, dict.fromkeys(TREATMENTS, given.samples)),
    ]:
        if name in given.tables:
            chosen = [design for design in designs if given.only in "; ".join(design[:2])]
            print(table(chosen, samples_of, given.first_seed), end="\n\n")
