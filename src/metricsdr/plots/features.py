"""Readable numbers drawn from the responses: summaries, densities and single entries."""

import numpy as np
import pandas as pd
from scipy.special import entr

from metricsdr.core.arrays import Floats
from metricsdr.geometry.base import Geometry
from metricsdr.plots.style import evenly
from metricsdr.spaces.base import Response
from metricsdr.spaces.compositions import Compositions
from metricsdr.spaces.covariances import Covariances
from metricsdr.spaces.curves import Curves
from metricsdr.spaces.distributions import Distributions
from metricsdr.spaces.network_metrics import leading_vectors, path_lengths
from metricsdr.spaces.networks import Networks
from metricsdr.spaces.point_clouds import PointClouds
from metricsdr.spaces.quantile_functions import as_grid
from metricsdr.spaces.vectors import Rowwise

LEVELS = (np.arange(200) + 0.5) / 200

_MOST_COLUMNS = 4
_MOST_LANDMARKS = 500


def summaries(Y: Response) -> pd.DataFrame:
    """A few numbers for each subject, to plot against a sufficient predictor."""
    return pd.DataFrame(_summaries(Y), index=Y.ids)


def _summaries(Y: Response) -> dict[str, Floats]:
    match Y:
        case Distributions():
            return _of_distributions(Y)
        case Networks():
            return pd.DataFrame(map(_of_network, Y.values)).to_dict("list")
        case Curves():
            return _of_curves(Y.times, Y.values)
        case Covariances():
            return _of_covariances(Y.values)
        case Compositions():
            return _of_compositions(Y)
        case Rowwise():
            widest = np.sort(np.argsort(-Y.values.std(axis=0), kind="stable")[:_MOST_COLUMNS])
            return {column_names(Y)[j]: Y.values[:, j] for j in widest}
        case PointClouds():
            return _of_clouds(Y.values)
    return _principal_coordinates(Y.geometry)


def column_names(Y: Rowwise) -> list[str]:
    unnamed = Y.columns == [str(j) for j in range(len(Y.columns))]
    return [f"Column {name}" for name in Y.columns] if unnamed else Y.columns


def density(quantiles: Floats, at: Floats) -> Floats:
    """A Gaussian kernel estimate from equally likely values, up to a factor; 0 off their range."""
    low, first, third, high = np.quantile(quantiles, [0, 0.25, 0.75, 1])
    spread = min(quantiles.std(), (third - first) / 1.34) or quantiles.std()
    step = at[1] - at[0]
    width = max(0.3 * spread, step) or 1.0
    heights = np.exp(-0.5 * ((at[:, None] - quantiles) / width) ** 2).sum(axis=1)
    return heights * ((at >= low - step) & (at <= high + step))


def _of_distributions(Y: Distributions) -> dict[str, Floats]:
    values, widths = as_grid(Y._functions)
    mean = values @ widths
    quantiles = Y.quantiles(LEVELS)
    candidates = [np.linspace(row[1], row[-2], 100) for row in quantiles]
    modes = [at[density(row, at).argmax()] for row, at in zip(quantiles, candidates, strict=True)]
    return {
        "Mean": mean,
        "Median": Y.quantiles([0.5 - 1e-9, 0.5 + 1e-9]).mean(axis=1),
        "Mode": np.array(modes),
        "Standard deviation": np.sqrt((values - mean[:, None]) ** 2 @ widths),
    }


def _of_network(adjacency: Floats) -> dict[str, float]:
    """Negative edges count as absent, and transitivity ignores weights and directions."""
    weights = np.maximum(adjacency, 0)
    pairs = len(weights) * (len(weights) - 1)
    links = ((weights + weights.T) > 0).astype(float)
    degrees = links.sum(axis=1)
    lengths = path_lengths(weights)[~np.eye(len(weights), dtype=bool)]
    authority = leading_vectors((weights.T @ weights)[None])[0]
    return {
        "Density": np.count_nonzero(weights) / pairs,
        "Transitivity": (links @ links * links).sum() / max(degrees @ (degrees - 1), 1),
        "Efficiency": (1 / lengths).mean(),
        "Mean authority score": authority.mean() / authority.max(),
    }


def _of_curves(times: Floats, values: Floats) -> dict[str, Floats]:
    span = times[-1] - times[0]
    mean = np.trapezoid(values, times) / span
    return {
        "Mean level": mean,
        "Peak": values.max(axis=1),
        "Time from start to peak": times[values.argmax(axis=1)] - times[0],
        "Standard deviation": np.sqrt(np.trapezoid((values - mean[:, None]) ** 2, times) / span),
    }


def _of_covariances(matrices: Floats) -> dict[str, Floats]:
    k = matrices.shape[1]
    variances = np.einsum("nii->ni", matrices)
    tiny = np.finfo(float).tiny
    inverse = np.where(variances > 0, np.maximum(variances, tiny) ** -0.5, 0)
    total = np.einsum("ni,nij,nj->n", inverse, matrices, inverse) - (variances > 0).sum(axis=1)
    largest = np.linalg.eigvalsh(matrices)[:, -1]
    return {
        "Total variance": variances.sum(axis=1),
        "Mean correlation": total / max(k * (k - 1), 1),
        "Share of the first component": largest / np.maximum(variances.sum(axis=1), tiny),
    }


def _of_compositions(Y: Compositions) -> dict[str, Floats]:
    shares = Y.shares
    largest = np.argsort(-shares.mean(axis=0), kind="stable")[: _MOST_COLUMNS - 1]
    parts = {f"Share of {column_names(Y)[j]}": shares[:, j] for j in largest}
    return {"Shannon diversity": entr(shares).sum(axis=1), **parts}


def _of_clouds(clouds: np.ndarray) -> dict[str, Floats]:
    centres = np.array([cloud.mean(axis=0) for cloud in clouds]).T[: _MOST_COLUMNS - 1]
    spread = np.sqrt([cloud.var(axis=0).sum() for cloud in clouds])
    return {f"Mean of coordinate {j}": row for j, row in enumerate(centres)} | {"Spread": spread}


def _principal_coordinates(geometry: Geometry) -> dict[str, Floats]:
    """Classical scaling of evenly spaced landmarks, with everyone placed by Gower's formula."""
    landmarks = evenly(np.arange(geometry.n), _MOST_LANDMARKS)
    products = -0.5 * geometry.block(slice(None), landmarks) ** 2
    products -= products[landmarks].mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(products[landmarks])
    axes = [k for k in (-1, -2) if values[k] > 1e-9 * values[-1]]
    return {f"Principal coordinate {-k}": products @ vectors[:, k] / values[k] ** 0.5 for k in axes}
