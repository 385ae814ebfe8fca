"""False findings and power of the score tests for labels and survival times, on simulated data.

python -m benchmarks.outcomes [SAMPLES] [DESIGN ...]
"""

import sys

import numpy as np
import pandas as pd

import metricsdr as ms

# The kind, rows, share of events, rows in a group, bend in age, and effect of dose and the curve.
DESIGNS = {
    "5% events": ("label", 300, 0.05, 1, 0, 0),
    "80% censored": ("survival", 150, 0.2, 1, 0, 0),
    "5% events, 100 groups": ("label", 400, 0.05, 4, 0, 0),
    "80% censored, 20 groups": ("survival", 200, 0.2, 10, 0, 0),
    "bent confounder": ("label", 300, 0.3, 1, 0.7, 0),
    "power": ("label", 300, 0.15, 1, 0, 0.4),
}


def sample(rng, kind, n, share, size, bend, effect):
    """Age matters, and goes with all else: a skewed dose, a rare exposure and a curve."""
    group = np.arange(n) // size

    def noise(*shape):
        return (rng.normal(size=(n, *shape)) + rng.normal(size=(n, *shape))[group]) / 2**0.5

    age, spike = noise(), noise()
    trend = 0.5 * age + bend * (age**2 - 1)
    curve = trend[:, None] + noise(20).cumsum(axis=1) / 3
    curve[:, 7] += 0.2 * spike
    dose = trend + np.exp(0.7 * noise())
    X = pd.DataFrame({"age": age, "dose": dose, "exposed": 0.5 * age + noise() > 1.3})
    risk = (
        1.6 * trend + effect * (dose - trend + 1.5 * spike) + (size > 1) * rng.normal(size=n)[group]
    )
    if kind == "label":
        latent = risk + rng.logistic(size=n)
        Y = ms.Labels(latent > np.quantile(latent, 1 - share))
    else:  # the exposed are followed for half as long
        time = rng.exponential(np.exp(-risk))
        end = rng.uniform(size=n) / (1 + X["exposed"].to_numpy())
        end *= np.quantile(time / end, share)
        Y = ms.Survival(np.minimum(time, end), time <= end)
    return ms.Predictors(X, curve=ms.Curves(curve)), Y, group if size > 1 else None


def findings(X, Y, groups):
    fit = ms.fit(X, Y, groups=groups, confounders=["age"], n_permutations=199)
    tests, ratios = fit.predictor_tests().table(), fit.effects().table().drop("age")
    wald = ((ratios["lower"] > 1) | (ratios["upper"] < 1)).add_prefix("Wald: ")
    found = {"overall": fit.association_test().pvalue, **tests["pvalue"]}
    found["any adjusted"] = tests["adjusted"].min()
    return {name: p <= 0.05 for name, p in found.items()} | dict(wald)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 400
    for name in sys.argv[2:] or DESIGNS:
        rngs = map(np.random.default_rng, range(count))
        rates = pd.DataFrame([findings(*sample(rng, *DESIGNS[name])) for rng in rngs]).mean()
        print(f"{name} ({count} samples):", rates.round(3).to_dict(), flush=True)
