"""Changes against the parts that do not change, less the chance imbalance that the parts share.

Shares fix only ratios, so all estimates have one unknown bias (Lin & Peddada 2020; Zhou et al.
2022). Parts that vary together also err together, so the others' estimates predict each one's error
(Gagnon-Bartsch & Speed 2012; Wang et al. 2017). Both steps assume that most parts do not change.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.columns import squared_lengths

_BISQUARE = 4.685  # Tukey's, for 95% efficiency
_MODE_EFFICIENCY = 3**1.5 / 8  # of a Gaussian kernel as wide as the errors, against the mean
_MOST_PREDICTORS, _ROUNDS = 500, 30


@dataclass(frozen=True, eq=False)
class SharedNoise:
    """The ridge regression of each column's noise on that of the `predictors`, never on its own.

    `spreads`, `predictable` and `left` are the sizes of the noise, its prediction and the rest. The
    rest's needs the `inflation`, for the fit of the slopes, as in generalised cross-validation.
    """

    predictors: Rows
    slopes: Floats
    spreads: Floats
    predictable: Floats
    left: Floats
    inflation: float

    @classmethod
    def of(cls, noise: Floats, freedom: float, bias: Floats, predictors: Rows) -> Self:
        """From the residuals of independent units. Any multiple of `bias` is predicted in full."""
        spreads = np.sqrt((noise**2).mean(axis=0)) + 1e-100
        noise, bias = noise / (spreads * np.sqrt(len(noise))), bias / spreads
        predictors = predictors[spreads[predictors] > 1e-9][:_MOST_PREDICTORS]
        # The mean eigenvalue, so that the slopes take at most half of the degrees of freedom.
        ridge = max(len(predictors) / freedom, 1)
        products, own = noise[:, predictors].T @ noise, bias[predictors]
        sizes = np.linalg.eigvalsh(products[:, predictors])
        products += np.outer(own, bias * (1e3 * ridge / ((own**2).sum() + 1e-100)))
        precision = np.linalg.inv(products[:, predictors] + ridge * np.eye(len(predictors)))
        slopes = precision @ products
        slopes[:, predictors] = np.eye(len(predictors)) - precision / precision.diagonal()
        inflation = 1 / (1 - (sizes / (sizes + ridge)).sum() / freedom)
        predicted = noise[:, predictors] @ slopes
        predictable, left = np.sqrt([squared_lengths(e) for e in (predicted, noise - predicted)])
        slopes *= spreads * (spreads > 1e-9) / spreads[predictors, None]
        return cls(
            predictors,
            slopes,
            spreads,
            spreads * predictable,
            inflation * spreads * left + 1e-100,
            inflation,
        )

    def predicted(self, columns: Floats) -> Floats:
        return (self.slopes.T @ columns[..., self.predictors].T).T

    def changes(self, estimates: Floats, bias: Floats, usable: np.ndarray) -> tuple[Floats, Floats]:
        """For estimates whose errors are the noise's size; and the factor on each one's error.

        The reference is found from the `usable` columns alone.
        """
        z, slopes = (each[usable] / self.spreads[usable] for each in (estimates, bias))
        estimates = estimates - bias * _mode(z, slopes, _densest(z, slopes))[0]
        real = _outlying(estimates, self.spreads)
        for _ in range(_ROUNDS):
            # Half steps, since all the columns move at once.
            left = estimates - self.predicted((estimates - real) * usable)
            real = (real + _outlying(left, self.left)) / 2
        # Predictions larger than chance hold a broad, real change. Only chance's share is removed.
        chance, shared = (self.predictable / self.spreads) ** 2, (estimates - left) / self.spreads
        kept = max(1 - chance[usable].sum() / ((shared**2)[usable].sum() + 1e-100), 0)
        left += kept * (estimates - left)
        errors = np.sqrt(self.left**2 + kept * self.predictable**2)
        shift, variance = _mode((left / errors)[usable], (bias / errors)[usable], 0)
        errors = np.sqrt(errors**2 + variance * bias**2)
        return left - shift * bias, self.inflation * np.where(usable, errors / self.left, 1)


def _outlying(estimates: Floats, errors: Floats) -> Floats:
    """What Tukey's bisquare takes for a real change."""
    return estimates * (1 - (1 - (estimates / (_BISQUARE * errors)).clip(-1, 1) ** 2) ** 2)


def _densest(z: Floats, slopes: Floats) -> float:
    """Of the shifts that some column's z-score suggests, the one with which most others agree."""
    if not (moved := slopes > 1e-6).any():
        return 0.0
    shifts = np.quantile(z[moved] / slopes[moved], np.linspace(0, 1, 101))
    return shifts[np.exp(-0.5 * (z - np.outer(shifts, slopes)) ** 2).sum(axis=1).argmax()]


def _mode(z: Floats, slopes: Floats, shift: float) -> tuple[float, float]:
    """The nearest peak of that agreement, and its variance beyond that of all the columns' mean."""
    for _ in range(_ROUNDS):
        left = z - shift * slopes
        weights = np.exp(-0.5 * left**2) + 1e-100
        shift += (weights * left) @ slopes / (weights @ slopes**2 + 1e-200)
    # The mean weight of an unchanged column is 1/√2. One column alone is still a reference.
    information = max(
        np.sqrt(2) * weights @ slopes**2, (slopes**2).min(initial=1, where=slopes > 0)
    )
    return shift, max(1 / (_MODE_EFFICIENCY * information) - 1 / (slopes @ slopes + 1e-100), 0)
