"""The published algorithms in well-vectorised NumPy and SciPy."""

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.linalg import eigsh
from scipy.spatial.distance import pdist, squareform


def pairwise(features, metric="euclidean"):
    return squareform(pdist(features.reshape(len(features), -1), metric))


def euclidean(features):
    """By a matrix product: faster than pdist on long rows, though it cancels."""
    flat = features.reshape(len(features), -1)
    products = flat @ flat.T
    norms = products.diagonal()
    return np.sqrt(np.maximum(norms[:, None] + norms - 2 * products, 0))


def w1(samples):
    return pairwise(np.sort(samples, axis=1) / samples.shape[1], "cityblock")


def laplacians(A):
    return A.sum(axis=2)[:, :, None] * np.eye(A.shape[1]) - A


def diffusion(A):
    values, vectors = np.linalg.eigh(laplacians(A))
    kernels = (vectors * np.exp(-t / 10 * values)[:, None] @ vectors.mT for t in range(1, 11))
    return np.max([euclidean(kernel) for kernel in kernels], axis=0)


def discrete_frechet(curves):
    """The dynamic programme, for all pairs at once."""
    left, right = (curves[side].T for side in np.triu_indices(len(curves), 1))
    best = np.full((len(right) + 1, left.shape[1]), np.inf)
    best[0] = 0
    for value in left:
        above, best = best, np.full_like(best, np.inf)
        for j, other in enumerate(right):
            before = np.minimum(np.minimum(above[j], above[j + 1]), best[j])
            best[j + 1] = np.maximum(abs(value - other), before)
    return squareform(best[-1])


def _leading(candidate, X, d=1):
    values, vectors = np.linalg.eigh(np.cov(X.T, ddof=0))
    root = vectors / np.sqrt(values) @ vectors.T
    return (root @ np.linalg.eigh(candidate((X - X.mean(axis=0)) @ root))[1][:, -d:]).T


def _projections(D):
    U = np.random.default_rng(0).standard_normal((1000, len(D)))
    return U / np.linalg.norm(U, axis=1, keepdims=True) @ D


def _slice_means(S, V):
    cuts = np.sort(S, axis=1)[:, np.arange(1, 6) * len(V) // 5 - 1]
    return np.diff([(cut[:, None] >= S) @ V for cut in cuts.T], axis=0, prepend=0) / (len(V) / 5)


def _products(Z):
    return (Z[:, :, None] * Z[:, None]).reshape(len(Z), -1)


def _gram(A, p):
    return A.reshape(-1, p).T @ A.reshape(-1, p)


def sa_ols(X, D):
    return _leading(lambda Z: _gram(_projections(D) @ Z, X.shape[1]), X)


def sa_sir(X, D):
    return _leading(lambda Z: _gram(_slice_means(_projections(D), Z), X.shape[1]), X)


def _slice_moments(Z, D):
    p = Z.shape[1]
    means = _slice_means(_projections(D), np.hstack([Z, _products(Z)]))
    return means[..., :p], means[..., p:].reshape(5, -1, p, p) - np.eye(p)


def sa_save(X, D):
    def candidate(Z):
        first, second = _slice_moments(Z, D)
        return _gram(second - first[..., None] * first[..., None, :], X.shape[1])

    return _leading(candidate, X)


def sa_dr(X, D):
    def candidate(Z):
        first, second = _slice_moments(Z, D)
        sir, p = first.transpose(1, 2, 0) @ first.transpose(1, 0, 2) / 5, X.shape[1]
        return _gram(second, p) / 5 + _gram(sir, p) + np.tensordot(sir.trace(0, 1, 2), sir, 1)

    return _leading(candidate, X)


def _hessians(Z, S):
    S = S - S.mean(axis=1, keepdims=True)
    return (S @ _products(Z)).reshape(len(S), Z.shape[1], -1) / len(Z)


def sa_phd(X, D):
    return _leading(lambda Z: _gram(_hessians(Z, _projections(D)), X.shape[1]), X)


def sa_iht(X, D):
    def candidate(Z):
        S = _projections(D)
        S /= S.std()
        G, vectors = _hessians(Z, S), [S @ Z / len(Z)]
        for _ in range(X.shape[1] - 1):
            vectors.append(np.einsum("sij,sj->si", G, vectors[-1]))
        return _gram(np.array(vectors), X.shape[1])

    return _leading(candidate, X)


def wire(X, D):
    return _leading(lambda Z: -Z.T @ D @ Z, X)


def contour(X, D):
    def candidate(Z):
        i, j = np.nonzero(np.triu(np.quantile(squareform(D), 0.1) >= D, 1))
        return np.linalg.matrix_power(
            2 * np.eye(Z.shape[1]) - _gram(Z[i] - Z[j], Z.shape[1]) / len(i), 2
        )

    return _leading(candidate, X)


def _kernel(D):
    return np.exp(-(D**2) / (2 * np.mean(squareform(D) ** 2)))


def kf_ols(X, D):
    return _leading(lambda Z: _gram(_kernel(D) @ Z, X.shape[1]), X)


def kf_opg(X, D, d=1):
    """Zhang, Xue & Li's five rounds, with a loop over subjects."""
    (n, p), K = X.shape, _kernel(D)
    x = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    index, h = x, 2.34 * n ** (-1 / (p + 6))
    for _ in range(5):
        M, weights = np.zeros((p, p)), np.exp(-pairwise(index, "sqeuclidean") / (2 * h * h))
        for i in range(n):
            design = np.column_stack([np.ones(n), x - x[i]])
            weighted = design.T * weights[i]
            slopes = np.linalg.solve(weighted @ design + 1e-8 * np.eye(p + 1), weighted @ K)[1:]
            M += slopes @ slopes.T
        basis = np.linalg.eigh(M)[1][:, -d:]
        index, h = x @ basis, max(h * n ** (-1 / (2 * (p + 6))), 2.34 * n ** (-1 / (d + 4)))
    return (basis / X.std(axis=0)[:, None]).T


def double_centred(D):
    squares = D * D
    means = squares.mean(axis=0)
    return (means[:, None] + means - squares - means.mean()) / 2


def _first_axis(D, lanczos):
    B, last = double_centred(D), [len(D) - 1] * 2
    value, vector = eigsh(B, 1, which="LA") if lanczos else eigh(B, subset_by_index=last)
    return vector[:, 0] * np.sqrt(value)


def cooks(X, D, deleted, lanczos=False):
    """The slides' algorithm, for the rows `deleted`."""
    design, full = np.column_stack([np.ones(len(X)), X]), _first_axis(D, lanczos)
    beta, squares = np.linalg.lstsq(design, full)[:2]
    values = []
    for i in deleted:
        kept = np.arange(len(X)) != i
        score = _first_axis(D[kept][:, kept], lanczos)
        score = score * np.sign(score @ full[kept]) + full[kept].mean()
        values.append(np.sum((design @ (np.linalg.lstsq(design[kept], score)[0] - beta)) ** 2))
    return np.array(values) / (len(beta) * squares / (len(X) - len(beta)))
