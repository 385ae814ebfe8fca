"""The subjects that the overall test needs, beside four rivals, on benchmarks.effect_kinds.

python -m benchmarks.subjects_needed [--held-out] [--samples 30] [--only TEXT]

Half of the subjects get the effect. In each sample, bisection finds the least size at which a test
rejects at 5%. The subjects needed go as the square of the size that is enough in 80% of samples.
"""

import argparse
import zlib
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

import metricsdr as ms
from benchmarks.effect_kinds import DEVELOPMENT, HELD_OUT
from benchmarks.markdown import markdown
from metricsdr.model.clusters import EDGE_THRESHOLD, Exceedances

DRAWS, MOST_GAIN = 199, 10
SMALLEST, LARGEST, HALVINGS = -6, 4, 6  # of the size's logarithm to base 2
METRICS = {
    ms.Compositions: [
        "hellinger",
        "bray-curtis",
        ms.metrics.Aitchison(pseudocount=1e-5),
        "jaccard",
    ],
    ms.Networks: ["laplacian", "edgewise", "strength"],
    ms.Curves: ["l2", "fourier-modulus"],
    ms.Distributions: ["w1", "w2"],
    ms.Maps: ["euclidean", "manhattan"],
}


class Tests:
    """Of two equal arms. Each p-value is computed when asked for, and is None if there is none."""

    def __init__(self, arm, Y, seed):
        self.arm, self.Y, self.seed = arm, Y, seed
        self.draws = np.tile((2 * arm - 1) / np.sqrt(len(arm)), (DRAWS + 1, 1))
        np.random.default_rng(seed).permuted(self.draws[1:], axis=1, out=self.draws[1:])

    def ours(self):
        X = pd.DataFrame({"arm": self.arm})
        return ms.association_test(X, self.Y, n_permutations=DRAWS, random_state=self.seed).pvalue

    def permanova(self):
        return tail(self.between(self.Y))

    def largest_t(self):
        return tail(np.abs(self.t).max(axis=1)) if self.Y.part_nouns else None

    def cluster_mass(self):
        if not self.Y.part_nouns or (parts := self.Y.parts()).junctions is None:
            return None
        bar = stdtrit(len(self.arm) - 2, 0.975) if parts.ends is None else EDGE_THRESHOLD
        passing = Exceedances(parts.junctions, bar)
        passing.add(np.arange(self.t.shape[1]), np.abs(self.t), self.t)
        return tail(passing.clusters()[0])

    def best_metric(self):
        """The least p-value of several metrics, judged on the same permutations."""
        if type(self.Y) not in METRICS:
            return None
        each = np.array([self.between(self.Y.with_metric(it)) for it in METRICS[type(self.Y)]])
        scaled = (each - each.mean(axis=1, keepdims=True)) / (each.std(axis=1)[:, None] + 1e-9)
        return tail((each.argsort().argsort() + scaled / 100).max(axis=0))  # size breaks the ties

    def between(self, Y):
        return -np.vecdot(self.draws @ Y.distances() ** 2, self.draws)

    @cached_property
    def t(self):
        values = self.Y.parts().values
        values = values - values.mean(axis=0)
        r = self.draws @ (values / (np.linalg.norm(values, axis=0) + 1e-12))
        return r * np.sqrt((len(values) - 2) / (1 - r**2).clip(1e-12))


TESTS = ["ours", "permanova", "largest_t", "cluster_mass", "best_metric"]


def tail(statistics):
    return np.mean(statistics >= statistics[0])


def sample(name, kind, repeat):
    """The arms, and the response for each size of effect."""
    rng = np.random.default_rng([repeat, zlib.crc32(name.encode())])
    response = kind(rng)
    arm = rng.permutation(len(response(np.zeros(1)))) % 2
    return arm, lambda size: response(size * arm)


def least_sizes(name, kind, repeat):
    arm, response = sample(name, kind, repeat)
    at = cache(lambda exponent: Tests(arm, response(2.0**exponent), repeat))
    found = {}
    for test in TESTS:
        low, high = SMALLEST, LARGEST
        for _ in range(HALVINGS):
            if (pvalue := getattr(at(middle := (low + high) / 2), test)()) is None:
                break
            low, high = (low, middle) if pvalue <= 0.05 else (middle, high)
        else:
            found[test] = (low + high) / 2
    return found


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--samples", type=int, default=30)
    parser.add_argument("--first", type=int, default=0, help="the first sample's seed")
    parser.add_argument("--only", default="")
    options, rows = parser.parse_args(), {}
    for name, kind in (HELD_OUT if options.held_out else DEVELOPMENT).items():
        if options.only in name:
            repeats = range(options.first, options.first + options.samples)
            needed = 4 ** pd.DataFrame([least_sizes(name, kind, k) for k in repeats]).quantile(0.8)
            rows[name] = (needed / needed["ours"]).drop("ours").clip(upper=MOST_GAIN)
    table = pd.DataFrame(rows).T.reindex(columns=TESTS[1:])
    table.loc["geometric mean"] = np.exp(np.log(table).mean())
    print("Each rival's subjects, as a multiple of ours:")
    print(markdown(table.rename_axis("effect").reset_index(), 2))


if __name__ == "__main__":
    main()
