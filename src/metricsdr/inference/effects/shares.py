"""How much of the response's variation does each predictor explain?"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from metricsdr.core.arrays import Floats
from metricsdr.core.citations import Citation
from metricsdr.core.columns import squared_lengths, standard_scores
from metricsdr.core.linear import projected_off, unaliased
from metricsdr.inference.effects.shapley import Models
from metricsdr.inference.effects.share_intervals import Subjects, share_intervals
from metricsdr.inference.effects.variation import variation_within, weighted_gower_product
from metricsdr.inference.predictor_tests import PredictorTests
from metricsdr.model import constants
from metricsdr.model.mixed_model import Model
from metricsdr.model.overall import overall_pvalue
from metricsdr.model.pooling import averaged, between

CITATIONS = (
    Citation(
        "McArdle & Anderson 2001",
        "McArdle, B. H. & Anderson, M. J. (2001). Fitting multivariate models to community data: "
        "a comment on distance-based redundancy analysis. Ecology 82, 290–297.",
    ),
    Citation(
        "Grömping 2007",
        "Grömping, U. (2007). Estimators of relative importance in linear regression based on "
        "variance decomposition. The American Statistician 61, 139–147.",
    ),
    Citation(
        "Kline et al. 2020",
        "Kline, P., Saggio, R. & Sølvsten, M. (2020). Leave-out estimation of variance components. "
        "Econometrica 88, 1859–1898.",
    ),
)


@dataclass(frozen=True, repr=False, eq=False)
class Effects:
    """What `effects` returns, with an entry for each of `names`.

    Attributes
    ----------
    r2, adjusted_r2 : float
        The sum of the shares, and the same net of chance. Unless `linear=True` they are equal,
        but that no share in `r2` is below zero.
    r2_interval : tuple of float
    confounded : float
        The confounders' share. They enter first, and are no part of `r2`.
    shares, lower, upper : array
        Shapley's shares, and their 95% intervals, which reach zero unless the test rejects.
    within : array or None
        With groups, the shares of the variation within the finest groups.
    unique, alone : array
        What dropping the predictor loses, and what it explains with none of the others.
    tests : PredictorTests
        The source of `pvalues` and `adjusted`.
    uses : dict
        The columns of X behind each name. They differ from the names only with a formula.
    method : str
    notes : tuple of str
    """

    names: tuple[str, ...]
    r2: float
    adjusted_r2: float
    r2_interval: tuple[float, float]
    confounded: float
    shares: Floats
    lower: Floats
    upper: Floats
    unique: Floats
    alone: Floats
    within: Floats | None
    tests: PredictorTests
    uses: dict[str, tuple[str, ...]]
    method: str
    notes: tuple[str, ...]

    @property
    def citations(self) -> tuple[Citation, ...]:
        return tuple(citation for citation in CITATIONS if citation.key in self.method)

    @property
    def pvalues(self) -> Floats:
        """Of each predictor, given the others."""
        return self.tests.pvalues

    @property
    def adjusted(self) -> Floats:
        """The p-values that control the chance of any false finding."""
        return self.tests.adjusted

    def table(self) -> pd.DataFrame:
        """A row for each predictor, or for each term of the formula."""
        columns = {"share": self.shares, "lower": self.lower, "upper": self.upper}
        columns |= {"unique": self.unique, "alone": self.alone}
        columns |= {"pvalue": self.pvalues, "adjusted": self.adjusted}
        columns |= {"spread_pvalue": self.tests.spread_pvalues}
        columns |= {} if self.within is None else {"within": self.within}
        return pd.DataFrame(columns, pd.Index(self.names, name="predictor"))

    def plot(self, ax: Any = None) -> Any:
        """The shares with their intervals, largest first."""
        from metricsdr.plots.effects import shares

        return shares(self.table(), ax)

    def __repr__(self) -> str:
        low, high = self.r2_interval
        title = f"Shares of the variation: R² = {self.r2:.3f} ({low:.3f} to {high:.3f})"
        title += f", net of chance {self.adjusted_r2:.3f}" * (
            abs(self.r2 - self.adjusted_r2) > 1e-9
        )
        title += f", beyond the confounders' {self.confounded:.3f}" * bool(self.confounded)
        table = self.table().to_string(float_format="{:.3g}".format)
        notes = dict.fromkeys([*self.notes, *self.tests.notes])
        return "\n".join(map(str, filter(None, [self.tests.caution, title, table, *notes])))


def effects_in(model: Model, tests: PredictorTests) -> Effects:
    is_clear = np.r_[
        tests.pvalues <= constants.LEVEL,
        tests.adjusted.min() <= constants.LEVEL or overall_pvalue(model) <= constants.LEVEL,
    ]
    each = [_effects(own, tests, is_clear) for own in model.imputed]
    return _pooled(each, is_clear) if each[1:] else each[0]


def _pooled(each: list[Effects], is_clear: np.ndarray) -> Effects:
    """Rubin's rules, on each side of the intervals."""
    points = np.array([np.r_[it.shares, it.r2] for it in each])
    limits = np.array([np.c_[[it.lower, it.upper], it.r2_interval] for it in each])
    within = ((limits - points[:, None]) ** 2).mean(axis=0)
    below, above = np.sqrt(within + chdtri(1, constants.LEVEL) * between(points))
    mean = averaged(each)
    lower = (points.mean(axis=0) - below).clip(0) * is_clear
    upper = (points.mean(axis=0) + above).clip(max=1 - mean.confounded)
    interval = float(lower[-1]), float(upper[-1])
    return replace(mean, lower=lower[:-1], upper=upper[:-1], r2_interval=interval)


def _effects(model: Model, tests: PredictorTests, is_clear: np.ndarray) -> Effects:
    design, (Z, needs) = model.design, _columns(model)
    groups, linear, n = design.strata.finest, design.linear, len(Z)
    departures = Z[:, :0] if groups is None else Z - groups.means(Z)
    product, diagonal, total, notes = weighted_gower_product(
        model.study, np.hstack([Z, departures])
    )
    subjects = Subjects(Z, product[:, : Z.shape[1]], diagonal)
    noise, dimension = _noise(model, Z)
    models = Models(Z.T @ Z, Z.T @ subjects.product, noise, needs, n - 1)
    raw, net = models.shares(rng := np.random.default_rng(model.null.seed)).T
    limits = share_intervals(net, models, subjects, model.study.dependence, dimension, rng)
    if not linear:
        own = _self_fit(subjects, model.study.dependence.weights)
        models = replace(models, explained=models.explained - own)
        net = models.shares(np.random.default_rng(model.null.seed))[:, 1]
    confounded, unique, alone = (
        both[..., 0] if linear else both[..., 1].clip(0)
        for both in (models.ends[0], models.unique(), models.alone())
    )
    shares = raw if linear else np.where(is_clear[:-1], net.clip(0), 0)
    if not linear:  # chance lowers some of the others as it raises the rest
        shares[~is_clear[:-1]] = _not_negative(net[~is_clear[:-1]])
    points = np.r_[shares, shares.sum()]
    lower = np.minimum(limits[0], points) * is_clear
    upper = np.maximum(limits[1].clip(max=1 - confounded), points)
    within = None
    if groups is not None:
        kept = unaliased(departures.round(12), np.arange(Z.shape[1]))
        scale = total / (variation_within(model.study.Y.geometry, groups) or np.inf)
        D, GD = departures[:, kept], product[:, Z.shape[1] + kept]
        inside = Models(D.T @ D, D.T @ GD * scale, D.T @ D, needs[kept], n - groups.count)
        within = inside.shares(rng)[:, 0 if linear else 1].clip(0) if len(kept) else 0 * shares
    columns = model.study.coding.columns
    return Effects(
        *(tests.names, float(shares.sum()), float(net.sum()), (float(lower[-1]), float(upper[-1]))),
        *(float(confounded), shares, lower[:-1], upper[:-1]),
        # Without a predictor, the adjusted R² can fall below zero.
        *(unique if linear else unique.clip(max=shares.sum()), alone, within, tests),
        {
            name: tuple(filter(term.uses.__contains__, columns))
            for name, term in design.tested.items()
        },
        _method(models, linear),
        (*model.notes, *notes),
    )


def _columns(model: Model) -> tuple[Floats, np.ndarray]:
    """The model's columns, and which of the tested terms each needs.

    Of a curve or the products, it has those that pass Schwarz's criterion and are not mostly
    one subject's.
    """
    design, names, blocks, owners = model.design, list(model.design.tested), [], []
    for term in sorted(model.components.penalties, key=lambda term: term.penalised):
        is_tested = bool(np.isin(term.owners, names).any())
        if term.uses and (is_tested or not (term.penalised and term.is_between)):
            chosen = np.ones(term.width, bool)
            if term not in design.written and term.name not in names:
                squares = term.values**2
                chosen = 2 * squares.max(axis=0) < squares.sum(axis=0)
                chosen &= model.z_squared(term) > np.log(len(squares))
            blocks.append((design.within(term) if is_tested else term).values[:, chosen])
            owners.append(term.owners[chosen])
    Z = standard_scores(np.hstack(blocks)) / np.sqrt(len(blocks[0]))
    kept = unaliased(Z, np.arange(Z.shape[1]))[: len(Z) - 3]
    if (weights := model.study.dependence.weights) is not None:
        Z = (Z - np.average(Z, 0, weights)) * np.sqrt(weights)[:, None]
    return Z[:, kept], (np.vstack(owners)[kept, :, None] == np.array(names, object)).any(axis=1)


def _noise(model: Model, Z: Floats) -> tuple[Floats, float]:
    """ZᵀΣZ for the noise's covariance Σ, and how many equal axes the noise is worth.

    What the later predictors explain is noise to the earlier ones, so it counts in the dimension.
    """
    F, basis = model.outcome.coordinates[:, : constants.MOST_AXES], np.linalg.qr(Z).Q
    covariances = [side.T @ side for side in (projected_off(F, basis), F)]
    dimension = min(max(np.trace(c) ** 2 / ((c**2).sum() + 1e-300), 1) for c in covariances)
    if survey := model.study.dependence.survey:
        return Z.T * survey.weights @ Z, dimension
    if model.study.dependence.independent:
        return Z.T @ Z, dimension
    dual, variance = model.covariance.dual(Z), model.noise_variance
    total = (
        np.trace(covariances[0]) + variance * squared_lengths(model.covariance.dual(basis)).sum()
    )
    return dual.T @ dual * variance * (len(Z) - 1) / total, dimension


def _self_fit(subjects: Subjects, sample_weight: Floats | None) -> Floats:
    """What the columns explain of each subject's own noise, beyond what even noise would give.

    A wild subject with odd predictors is fitted by itself. Its product with its leave-one-out
    residual is an unbiased estimate of its noise (Kline, Saggio & Sølvsten 2020).
    """
    Z = subjects.Z
    weights = np.linalg.solve(Z.T @ Z, Z.T).T
    leverage = np.minimum(np.vecdot(weights, Z) + 1 / len(Z), constants.MOST_LEVERAGE)
    own = (subjects.diagonal - np.vecdot(weights, subjects.product)) / (1 - leverage)
    return Z.T * (own - own.mean() * (1 if sample_weight is None else sample_weight)) @ Z


def _not_negative(shares: Floats) -> Floats:
    """The nearest shares with the same sum, or with none, of which none is below zero."""
    if shares.sum() <= 0:
        return np.zeros(len(shares))
    falling = np.sort(shares)[::-1]
    cuts = (falling.cumsum() - shares.sum()) / np.arange(1, len(shares) + 1)
    return np.maximum(shares - cuts.max(), 0)


def _method(models: Models, linear: bool) -> str:
    orders = "all" if models.is_exact else f"{models.n_orders} random"
    return (
        f"Shares of the squared distances came from a regression on its terms ({CITATIONS[0]}). "
        f"Each is a gain in {'R²' if linear else 'adjusted R²'}, averaged over {orders} orders of "
        f"the predictors ({CITATIONS[1]})"
        + ("." if linear else f", less what each subject fits of its own noise ({CITATIONS[2]}).")
    )
