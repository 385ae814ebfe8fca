"""Simulated studies drawn at random, each once without and once with an effect of x.

python -m benchmarks.random_studies [count] [first seed]
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import f, norm

import metricsdr as ms
from benchmarks.markdown import markdown

FEATURES = {
    "size": ["24-50", "50-120", "120-300"],
    "predictor": ["normal", "skewed", "binary", "rare level", "ties", "factor", "replicated"],
    "covariates": ["none", "linear", "curved"],
    "grouping": ["none", "none", "between", "within", "slopes", "nested", "crossed"],
    "noise": ["normal", "heavy", "skewed", "uneven"],
    "response": ["number", "curves", "distributions", "compositions", "networks"],
}
LEVEL = 0.05


@dataclass
class Study:
    features: dict
    X: pd.DataFrame
    groups: pd.DataFrame | None
    mean: np.ndarray  # of the latent number, without x
    noise: np.ndarray
    covariance: np.ndarray  # of the noise, as the right test knows it
    freedom: int
    seed: int

    @property
    def tested(self):
        return pd.get_dummies(self.X[["x"]], drop_first=True, dtype=float).to_numpy()

    def _whitened(self, latent):
        given = np.c_[np.ones(len(self.X)), self.X.drop(columns="x"), self.mean]
        columns, covariance = np.c_[given, self.tested, latent], self.covariance
        if self.features["grouping"] in ("between", "nested"):  # the test is of the persons' means
            means = pd.get_dummies(self.groups["person"], dtype=float).to_numpy().T
            columns, covariance = means @ columns, means @ covariance @ means.T
        white = np.linalg.solve(np.linalg.cholesky(covariance), columns)
        given, rest = np.split(white, [given.shape[1]], axis=1)
        return rest - given @ np.linalg.lstsq(given, rest)[0]

    def latent(self, z):
        """With an effect of so many standard errors."""
        effect = self.tested[:, -1]
        return self.mean + self.noise + z * effect / np.linalg.norm(self._whitened(effect)[:, -1])

    def right_pvalue(self, latent):
        """Of the F test that knows the latent number, its covariance and the covariates' curve."""
        x, y = np.split(self._whitened(latent), [-1], axis=1)
        explained = ((np.linalg.qr(x).Q.T @ y) ** 2).sum()
        variance = ((y**2).sum() - explained) / (len(y) - self.X.shape[1] - x.shape[1] - 1)
        return f.sf(explained / x.shape[1] / variance, x.shape[1], self.freedom)

    def response(self, latent):
        """The latent number lies along the largest axis, and the others have noise of their own."""
        rng, n, kind = np.random.default_rng(self.seed), len(latent), self.features["response"]
        y = latent[:, None]
        if kind == "number":
            return ms.Vectors(y)
        if kind == "distributions":
            return ms.Distributions(y + rng.normal(size=(n, 40)))
        if kind == "curves":
            waves = np.cos(np.pi * np.outer(np.arange(1, 5), np.linspace(0, 1, 15)))
            return ms.Curves(y + 0.3 * rng.normal(size=(n, 4)) @ waves)
        if kind == "compositions":
            logs = 0.3 * y * np.linspace(-1, 1, 12) + 0.08 * rng.normal(size=(n, 12))
            # In Hellinger's metric, uneven noise would truly move the mean.
            return ms.Compositions(np.exp(logs), metric="aitchison")
        edges = np.triu(100 + y[:, :, None] + 0.7 * rng.normal(size=(n, 6, 6)), 1)
        return ms.Networks(edges + edges.mT)


def predictor(kind, z):
    ranks = z.argsort().argsort()
    return {
        "normal": z,
        "replicated": z,
        "skewed": np.exp(z),
        "binary": 1.0 * (ranks < len(z) / 2),
        "rare level": 1.0 * (ranks < max(3, len(z) // 25)),
        "ties": np.round(z).clip(-2, 2),
        "factor": np.array(list("abc"))[3 * ranks // len(z)],
    }[kind]


def drawn(seed):
    rng = np.random.default_rng([seed, 21])
    features = {name: str(rng.choice(choices)) for name, choices in FEATURES.items()}
    n, grouping = rng.integers(*map(int, features["size"].split("-"))), features["grouping"]
    count = n if grouping == "none" else rng.integers(12, max(n // 3, 13))
    person = np.sort(np.r_[np.arange(2 * count) % count, rng.integers(count, size=n)][:n])
    unit = person if grouping in ("between", "nested") else np.arange(n)
    if features["predictor"] == "replicated" and grouping == "none":
        unit = np.arange(n) // 3
    width = 0 if features["covariates"] == "none" else rng.integers(1, 2 + min(unit.max() // 10, 5))
    Z = rng.normal(size=(unit.max() + 1, width + 1))
    if width:
        Z[:, 0] = (
            0.9 * Z[:, 0]
            + 0.4 * Z[:, 1]
            + 0.3 * (features["covariates"] == "curved") * Z[:, 1] ** 2
        )
    X = (
        pd.DataFrame(Z[unit, 1:])
        .add_prefix("z")
        .assign(x=predictor(features["predictor"], Z[:, 0])[unit])
    )
    mean = Z[unit, 1:] @ rng.normal(size=width)
    if features["covariates"] == "curved":
        mean += rng.uniform(0.2, 1.5) * rng.choice([np.square, np.abs, np.exp, np.sin])(Z[unit, 1])

    x = X["x"].eq("c") * 1.0 if features["predictor"] == "factor" else X["x"]
    x = ((x - x.mean()) / x.std()).to_numpy()
    own = {
        "heavy": rng.standard_t(4, n) / np.sqrt(2),
        "skewed": rng.exponential(size=n) - 1,
    }.get(features["noise"], rng.normal(size=n))
    sizes = np.exp(0.35 * (2 * norm.cdf(x) - 1) * 2 * (features["noise"] == "uneven"))
    groups, effects = {"person": person} if grouping != "none" else {}, []
    if grouping == "nested":
        groups["site"] = person % 6
    if grouping == "crossed":
        groups["item"] = rng.integers(8, size=n)
    for codes in groups.values():
        effects.append(rng.uniform(0.3, 1.5) * np.eye(codes.max() + 1)[codes])
    if grouping == "slopes":
        effects.append(0.6 * x[:, None] * np.eye(count)[person])
    root = np.hstack([np.zeros((n, 1)), *effects])
    noise = sizes * own + root @ rng.normal(size=root.shape[1])
    covariance = np.diag(sizes**2) + root @ root.T
    if grouping in ("within", "slopes", "crossed"):  # where x is judged within persons
        covariance = covariance + 1e4 * np.equal.outer(person, person)
    freedom = (n if grouping == "none" else count) - width - 2
    return Study(
        features,
        X,
        pd.DataFrame(groups) if groups else None,
        mean,
        noise,
        covariance,
        freedom,
        seed,
    )


def contradictions(fit):
    """The ways in which one result says of x what another denies."""
    row, parts = fit.effects().table().loc["x"], fit.part_effects("x")
    is_clear = row["pvalue"] <= LEVEL
    found = {
        "a part without its predictor": (parts.found | (parts.qvalues <= LEVEL)).any()
        and not is_clear,
        "a band against its p-value": (
            parts.found != ((parts.lower > 0) | (parts.upper < 0))
        ).any(),
        "a share without its predictor": row["lower"] > 0 and not is_clear,
        "a predictor without a link": row["adjusted"] <= LEVEL < fit.association_test().pvalue,
    }
    if fit.model.study.coding.levels_of("x"):
        found["a pair without its factor"] = (
            fit.contrasts("x").adjusted.min() <= LEVEL and not is_clear
        )
    return [name for name, holds in found.items() if holds]


def measured(seed):
    study = drawn(seed)
    z = np.random.default_rng(seed).uniform(2, 6)
    given = {"groups": study.groups, "n_permutations": 199}
    others = study.X.columns.drop("x")  # held fixed just the same, and their own tests are spared
    null = ms.fit(study.X, study.response(study.latent(0)), confounders=others, **given)
    real = ms.fit(study.X, study.response(study.latent(z)), **given)
    pvalue, right = (
        real.predictor_tests().table()["pvalue"]["x"],
        study.right_pvalue(study.latent(z)),
    )
    try:
        contradicting, refused = len(contradictions(real)), False
    except ms.InputError:  # too few groups for a band
        contradicting, refused = 0, True
    return study.features | {
        "seed": seed,
        "false finding": null.predictor_tests().table()["pvalue"]["x"] <= LEVEL,
        "found": pvalue <= LEVEL,
        "found by the right test": right <= LEVEL,
        "below 1e-4": right < 1e-4,
        "of those, missed": right < 1e-4 and pvalue > LEVEL,
        "contradictions": contradicting,
        "band refused": refused,
    }


def summary(rows):
    rates, counts = ["false finding", "found", "found by the right test"], list(rows)[-4:]
    rows = rows.assign(all="studies")
    tables = {
        name: pd.concat(
            [
                (by := rows.groupby(name)).size().rename("studies"),
                by[rates].mean(),
                by[counts].sum(),
            ],
            axis=1,
        )
        for name in ["all", *FEATURES]
    }
    return pd.concat(tables, names=["feature", "value"]).reset_index()


def main(count=2000, first=0):
    rows = pd.DataFrame(map(measured, range(int(first), int(first) + int(count))))
    print(markdown(summary(rows)))
    print("Missed, by seed:", *rows["seed"][rows["of those, missed"]])


if __name__ == "__main__":
    main(*sys.argv[1:])
