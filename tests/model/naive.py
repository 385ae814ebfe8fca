"""docs/model.md with dense matrices, for a number as the response and one grouping at most."""

from itertools import combinations

import numpy as np
from scipy.linalg import fractional_matrix_power
from scipy.optimize import minimize
from scipy.stats import norm, rankdata


def standard(V):
    return (V - V.mean(axis=0)) / V.std(axis=0)


def curve(x):
    r = (rankdata(x) - 0.5) / len(x)
    s, k = norm.ppf(r), np.arange(1, 11)
    shapes = standard(np.c_[x**2, s, s**2, s**3 - 3 * s, np.cos(np.pi * np.outer(r, k))])
    shapes = shapes * np.r_[1, 1, 1 / 2, 1 / 4, 1 / k]
    U, sizes, _ = np.linalg.svd(shapes - np.outer(x, x @ shapes / len(x)), full_matrices=False)
    return U[:, :10] * sizes[:10] / np.linalg.norm(sizes[:10]) * np.sqrt(len(x))


def products(X, pairs, count):
    return standard(np.column_stack([X[:, a] * X[:, b] for a, b in pairs])) / np.sqrt(count)


class Model:
    """Its `variances` are those of the terms B, undersmoothed."""

    def __init__(self, y, X, B, group):
        n, self.X = len(y), np.c_[np.ones(len(y)), X]
        same = np.equal.outer(group, group) * 1.0
        kernels = [b @ b.T for b in B] + [same] * (int(group.max() + 1 < n))

        def deviance(roots):
            inverse = np.linalg.inv(V := np.eye(n) + np.tensordot(roots**2, kernels, 1))
            gram = self.X.T @ inverse @ self.X
            P = inverse - inverse @ self.X @ np.linalg.solve(gram, self.X.T @ inverse)
            logdets = np.linalg.slogdet(V)[1] + np.linalg.slogdet(gram)[1]
            return logdets + (n - len(gram)) * np.log(y @ P @ y)

        start = np.full(len(kernels), 0.5)
        fitted = minimize(deviance, start, jac="3-point").x ** 2 if kernels else start
        self.W = fractional_matrix_power(np.eye(n) + fitted[len(B) :].sum() * same, -0.5).real
        room = 0.05 * (group.max() + 1) / max(len(B), 1)
        self.variances = [
            (1 + room) * own + room / ((self.W @ b) ** 2).sum()
            for own, b in zip(fitted, B, strict=False)
        ]
        self.columns = np.hstack([self.X, *B])
        prior = np.concatenate(
            [
                [np.inf] * self.X.shape[1],
                *([v] * b.shape[1] for v, b in zip(self.variances, B, strict=True)),
            ]
        )
        D = self.W @ self.columns
        self.kept = prior * (D**2).sum(axis=0) >= 0.1
        self.D = D = D[:, self.kept]
        self.M = np.linalg.inv(D.T @ D + np.diag(1 / prior[self.kept]))
        self.R = np.eye(n) - D @ self.M @ D.T
        self.y = self.W @ y

    def noise_sizes(self, y):
        left = y - self.columns[:, self.kept] @ self.M @ self.D.T @ self.y
        squares, X = left**2 / (self.R @ self.R).diagonal(), np.arcsinh(self.X)
        logs = np.log(squares + squares.mean() / 10)
        slopes = np.linalg.lstsq(X, logs)[0]
        z2 = slopes**2 / (np.linalg.inv(X.T @ X).diagonal() * (logs - X @ slopes).var())
        fitted = X @ (slopes * np.maximum(1 - 16 / z2**2, 0))
        sizes = np.exp(np.clip(fitted - np.median(fitted), -np.ptp(logs), np.ptp(logs)) / 2)
        return sizes / np.sqrt(np.mean(sizes**2))


def cut_at_tau(residuals, judged):
    low, high = 0, 10 * np.abs(judged).max()
    for _ in range(100):
        tau = (low + high) / 2
        is_low = np.minimum(judged**2, tau**2).sum() > tau**2 * np.log(len(judged))
        low, high = (tau, high) if is_low else (low, tau)
    return residuals - (judged - judged.clip(-tau, tau))


def trend_statistics(null, x, omega, units, orders, clipped):
    """T as seen, and then in each order of the units."""
    a = null.R @ null.W @ x
    a /= np.linalg.norm(a)

    def residuals(y):
        return null.R @ y + a * (a @ (y - null.R @ y))

    E = residuals(null.y)
    if clipped:
        E = residuals(cut_at_tau(null.y, E - a * (a @ E)))
    is_trusted = (omega * a) @ (omega * a) > 1.5
    if np.linalg.norm(omega * a) > 1:
        a, E = omega * a / np.linalg.norm(omega * a), E / omega
    members = [units == g for g in range(units.max() + 1)]
    s = np.array([np.sign(a[g].sum()) * np.linalg.norm(a[g]) for g in members])
    R2, G = null.R @ null.R, len(s)
    f = np.array([a[g] @ R2[np.ix_(g, g)] @ a[g] for g in members]) / s**2
    e = np.array([a[g] @ E[g] for g in members]) / (s * np.sqrt(f))
    e -= e.mean()
    q, kappa, found = e**2, (s**4).sum(), []
    for draw, order in enumerate(orders):
        theta = s[order] @ e
        S = theta**2 * (1 - 1 / G) / (1 - s.sum() ** 2 / G) if draw else (a @ E) ** 2
        P = (q.sum() - theta**2) / (G - 1)
        U = max(s[order] ** 2 @ q - kappa * theta**2, 0) / (1 - kappa)
        iota = (kappa - 1 / G) / (1 - kappa)
        w = 1 if is_trusted else max(1 - iota * q.var() / (U - P) ** 2, 1 / (1 + 8 * iota))
        d = w**2 * iota * q.var() / (2 * q.mean() ** 2)
        found.append(np.log1p(d * S / (P + w * (U - P))) / (d + d**2 / 2))
    return np.array(found)


def shape_statistics(null, columns, trend, E, units, signs):
    """T of a curve or of products, which is monotone in S since only signs are drawn."""
    whole = null.W @ columns
    A = null.R @ whole
    A -= np.outer(trend, trend @ A)
    lengths = (whole**2).sum(axis=0)
    A *= np.sqrt(lengths / ((A**2).sum(axis=0) + 1e-3 * lengths))
    A /= (A**2).sum(axis=0) ** 0.25
    R2, members = null.R @ null.R, [units == g for g in range(units.max() + 1)]
    f = np.array(
        [(A[g] * (R2[np.ix_(g, g)] @ A[g])).sum(axis=0) / (A[g] ** 2).sum(axis=0) for g in members]
    )
    terms = np.array([E[g] @ A[g] for g in members]) / f
    return np.r_[((E @ A) ** 2).sum(), ((signs[1:] @ terms) ** 2).sum(axis=1)]


def terms_of(X, without=None):
    """The columns X and the terms B, in the model that lacks one predictor."""
    kept = [j for j in range(X.shape[1]) if j != without]
    pairs = list(combinations(kept, 2))
    count = X.shape[1] * (X.shape[1] - 1) // 2
    return X[:, kept], [*(curve(X[:, j]) for j in kept), products(X, pairs, count)]
