"""One result from those of several completed tables."""

from dataclasses import fields, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy.special import chdtri, fdtrc

from metricsdr.core.arrays import Floats
from metricsdr.core.citations import Citation

Result = TypeVar("Result")

RUBIN = Citation(
    "Rubin 1987", "Rubin, D. B. (1987). Multiple imputation for nonresponse in surveys. Wiley."
)
D2 = Citation(
    "Li et al. 1991",
    "Li, K.-H., Meng, X.-L., Raghunathan, T. E. & Rubin, D. B. (1991). Significance levels from "
    "repeated p-values with multiply-imputed data. Statistica Sinica 1, 65–92.",
)


def between(estimates: Floats) -> Floats:
    """The variance that imputing adds to the mean of these estimates, a row for each table."""
    return (1 + 1 / len(estimates)) * estimates.var(axis=0, ddof=1)


def rubin(each: list[Floats]) -> Floats:
    """From each table's estimates, errors and 1/freedom, the same three.

    The freedom is Satterthwaite's for the sum of the two variances, which is Rubin's where the
    tables' own is large.
    """
    estimates, errors, doubts = np.stack(each, axis=1)
    within, added = (errors**2).mean(axis=0), between(estimates)
    missing = added / (within + added + 1e-300)
    doubt = missing**2 / (len(each) - 1) + (1 - missing) ** 2 * doubts.mean(axis=0)
    return np.array([estimates.mean(axis=0), np.sqrt(within + added), doubt])


def pooled_draws(each: list[Floats]) -> Floats:
    """The first table's draws of a statistic, with all the tables' D2 in place of draw 0.

    The rule is for χ² statistics. The scale and the degrees of freedom are those of the draws.
    """
    draws, m = np.array(each, float), len(each)
    means, variances = draws[:, 1:].mean(axis=1), draws[:, 1:].var(axis=1)
    if m == 1 or not (variances > 1e-12 * means**2).all():
        return each[0]
    k = 2 / np.mean(variances / means**2)
    seen = (k * draws[:, 0] / means).clip(0)
    r = between(np.sqrt(seen)) + 1e-6
    statistic = max(seen.mean() / k - r * (m + 1) / (m - 1), 0) / (1 + r)
    pvalue = fdtrc(k, k ** (-3 / m) * (m - 1) * (1 + 1 / r) ** 2, statistic)
    return np.r_[chdtri(k, max(pvalue, 1e-300)) * means[0] / k, draws[0, 1:]]


def averaged(results: list[Result]) -> Result:
    """The mean of each field that holds real numbers. The others are the first result's."""
    first: Any = results[0]
    means = {
        name: sum(getattr(result, name) for result in results) / len(results)
        for name in (field.name for field in fields(first) if results[1:])
        if isinstance(value := getattr(first, name), float | np.ndarray | pd.Series | pd.DataFrame)
        and np.asarray(value).dtype.kind == "f"
    }
    return replace(first, **means)
