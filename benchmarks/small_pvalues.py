"""Are p-values beyond the draws too small? Real responses, with predictors that cannot matter.

    python -m benchmarks.small_pvalues

Each test is drawn 49,999 times. Sets of 999 of those draws then judge all of them.
"""

import numpy as np
import pandas as pd

import metricsdr as ms
from benchmarks.effect_kinds import DEVELOPMENT, HELD_OUT
from benchmarks.markdown import markdown
from metricsdr.model.null import pvalues_of
from metricsdr.model.overall import overall_evidence

LEVELS = (1e-4, 1e-5)


def rates(x, Y, rng):
    """How often p is below each level, over that level."""
    fit = ms.fit(pd.DataFrame({"x": x}), Y, n_permutations=49_999)
    draws = overall_evidence(fit.model).strongest(None)[1:]
    pvalues = [pvalues_of(np.r_[np.inf, rng.choice(draws, 999)], draws) for _ in range(200)]
    return [np.mean(np.less_equal(pvalues, level)) / level for level in LEVELS]


def main():
    rng, rows = np.random.default_rng(7), []
    for name, kind in list((DEVELOPMENT | HELD_OUT).items())[1::3]:
        n = len(Y := kind(rng)(np.zeros(1)))
        for noun, x in {"arms": rng.permutation(n) % 2, "skewed": rng.lognormal(size=n)}.items():
            rows.append([name.split(":")[0], noun, *rates(x, Y, rng)])
    print(markdown(pd.DataFrame(rows, columns=["response", "predictor", *map(str, LEVELS)]), 2))


if __name__ == "__main__":
    main()
