"""Which levels of a factor differ, and is it in location or in dispersion?"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.citations import Citation
from metricsdr.core.errors import InputError, listing
from metricsdr.core.linear import projected_off
from metricsdr.inference.effects.fitted import row_weights
from metricsdr.inference.effects.settings import Focus, Settings
from metricsdr.inference.effects.variation import gower_product
from metricsdr.model.constants import LEVEL
from metricsdr.model.evidence import Evidence, pooled_evidence
from metricsdr.model.null import step_down
from metricsdr.model.scores import Scores
from metricsdr.model.views import Residuals

MOST_NUMBERS = 12  # distinct values of a numeric column that is taken as a factor
_MOST_LEVELS = 40
CITATION = Citation(
    "Anderson 2006",
    "Anderson, M. J. (2006). Distance-based tests for homogeneity of multivariate dispersions. "
    "Biometrics 62, 245–253.",
)


@dataclass(frozen=True, repr=False, eq=False)
class Contrasts:
    """What `contrasts` returns, with an entry for each of `pairs`.

    Attributes
    ----------
    factor : str
    pairs : tuple of pairs of str
    distances : array
        Between the two levels' centres, in the response's metric.
    pvalues, adjusted : array
        Of a difference in location. `adjusted` controls the chance of any false pair.
    dispersions : Series
        For each level, its subjects' mean distance from their fitted values, given the other terms.
    dispersion_pvalues, dispersion_adjusted : array
    method : str
    notes : tuple of str
    """

    factor: str
    pairs: tuple[tuple[str, str], ...]
    distances: Floats
    pvalues: Floats
    adjusted: Floats
    dispersions: pd.Series
    dispersion_pvalues: Floats
    dispersion_adjusted: Floats
    method: str
    notes: tuple[str, ...]
    citations = (CITATION,)

    def table(self) -> pd.DataFrame:
        """A row for each pair. `dispersion_ratio` is the second level's over the first's."""
        index = pd.MultiIndex.from_tuples(self.pairs, names=["first", "second"])
        first, second = (
            self.dispersions[index.get_level_values(k)].set_axis(index) for k in (0, 1)
        )
        columns = {
            "distance": self.distances,
            "pvalue": self.pvalues,
            "adjusted": self.adjusted,
            "dispersion_ratio": second / first,
            "dispersion_pvalue": self.dispersion_pvalues,
            "dispersion_adjusted": self.dispersion_adjusted,
        }
        return pd.DataFrame(columns, index)

    def plot(self, ax: Any = None) -> Any:
        """Each pair's distance, marked by whether it differs in location and in dispersion."""
        from metricsdr.plots.effects import contrasts

        return contrasts(self.table(), ax)

    def __repr__(self) -> str:
        table = self.table().to_string(float_format="{:.3g}".format)
        return "\n".join([f"Contrasts between the levels of {self.factor}", table, *self.notes])


def contrasts_in(focus: Focus) -> Contrasts:
    model, settings = focus.model, _levels(focus)
    levels = (
        list(settings.values)
        if settings.is_factor
        else [np.format_float_positional(x, trim="-") for x in settings.values]
    )
    pairs = list(combinations(range(len(levels)), 2))
    found, weights = zip(*(_tests(each, settings, pairs) for each in focus.imputed), strict=True)
    tests, rows = list(map(pooled_evidence, zip(*found, strict=True))), np.mean(weights, axis=0)
    product, _, total, notes = gower_product(model.study, rows)
    distances = np.sqrt(total) * np.sqrt(np.vecdot(rows.T, product.T).clip(0))
    sizes, radii = np.mean([_dispersions(each, settings) for each in focus.imputed], axis=0)
    # Two subjects are equally far from their centre, so that distance shows no variation.
    untestable = np.array([min(sizes[a], sizes[b]) < 3 for a, b in pairs])
    few = [level for level, size in zip(levels, sizes, strict=True) if size < 3]
    note = f"Too few subjects have {focus.name} {listing(few)} to test its dispersion, so p is 1."
    pvalues, dispersion = (np.array([each.pvalue(it) for each in tests]) for it in (False, True))
    adjusted, uneven = (step_down([each.strongest(it) for each in tests]) for it in (False, True))
    gate = focus.evidence.pvalue()
    return Contrasts(
        factor=focus.name,
        pairs=tuple((levels[a], levels[b]) for a, b in pairs),
        distances=distances,
        pvalues=pvalues,
        adjusted=adjusted.clip(gate * (gate > LEVEL)),
        dispersions=pd.Series(radii * np.sqrt(total / len(rows)), levels, name="dispersion"),
        dispersion_pvalues=np.maximum(dispersion, untestable),
        dispersion_adjusted=np.maximum(uneven, untestable),
        method=(
            f"Levels of {focus.name} were compared in the same model: in location by the distance "
            f"between their centres, and in dispersion by distances from the fit ({CITATION})."
        ),
        notes=(*model.notes, *notes, *[note] * bool(few)),
    )


def _tests(
    focus: Focus, settings: Settings, pairs: list[tuple[int, int]]
) -> tuple[list[Evidence], Floats]:
    """Each pair's test, and the rows' weights in its difference."""
    model, scheme, steps = focus.model, focus.randomisation, np.eye(len(settings.values) + 1)[1:]
    weights = focus.weights([settings], np.array([steps[b] - steps[a] for a, b in pairs]))
    tests = []
    for weight in weights.T:  # under the model in which this pair is equal
        unit = weight[:, None] / np.linalg.norm(weight)
        scores = Scores(unit, projected_off(model.regression.basis, unit), scheme, model.null)
        equal = model.equating(model.covariance.transposed(unit)[:, 0])
        tests.append(Evidence(Residuals(equal, unit, model.scatter).trends([scores])[0], scheme))
    return tests, model.covariance.transposed(weights)


def _dispersions(focus: Focus, settings: Settings) -> tuple[Floats, Floats]:
    """For each level, its independent units, and the fitted mean distance from the fit."""
    model, scheme = focus.model, focus.randomisation
    members = (model.study.coded(focus.columns[0])[:, None] == settings.coded).all(axis=2)
    known = members & ~np.isnan(model.radii)[:, None]
    units = scheme.units if scheme.fields is None else model.study.dependence.units
    sizes = np.count_nonzero(units.totals(1.0 * known), axis=0)
    usual = np.nan_to_num(model.radii) @ known / known.sum(axis=0).clip(1)
    radii = np.where(np.isnan(model.radii), members @ usual, model.radii)
    return sizes, np.where(sizes, (row_weights(focus, [settings])[1] @ radii).clip(0), np.nan)


def _levels(focus: Focus) -> Settings:
    name, study = focus.columns[0], focus.model.study
    numbers = np.unique(study.coded(name))
    if len(focus.columns) > 1 or name in study.coding.axes or len(numbers) > MOST_NUMBERS:
        raise InputError(
            f"{focus.name} is not a factor: it takes more than {MOST_NUMBERS} values. Cut it into "
            "levels, or use part_effects."
        )
    if (levels := study.coding.levels_of(name)) is None:
        return Settings.of_numbers(numbers)
    if len(levels) > _MOST_LEVELS:
        raise InputError(
            f"{name} has {len(levels)} levels, and pairs are compared among at most "
            f"{_MOST_LEVELS}. Merge some levels."
        )
    return focus.settings()
