"""The works that the methods section cites, and what each method and metric is called there."""

from metricsdr.spaces.base import Metric

REFERENCES = {
    "Agrawal et al. 1993": "Agrawal, R., Faloutsos, C. & Swami, A. (1993). Efficient similarity "
    "search in sequence databases. Foundations of Data Organization and Algorithms, 69–84.",
    "Cook & Weisberg 1991": "Cook, R. D. & Weisberg, S. (1991). Sliced inverse regression for "
    "dimension reduction: comment. Journal of the American Statistical Association 86, 328–332.",
    "Hammond et al. 2013": "Hammond, D. K., Gur, Y. & Johnson, C. R. (2013). Graph diffusion "
    "distance: a difference measure for weighted graphs based on the graph Laplacian exponential "
    "kernel. IEEE Global Conference on Signal and Information Processing, 419–422.",
    "Li 1991": "Li, K.-C. (1991). Sliced inverse regression for dimension reduction. Journal of "
    "the American Statistical Association 86, 316–327.",
    "Li & Duan 1989": "Li, K.-C. & Duan, N. (1989). Regression analysis under link violation. The "
    "Annals of Statistics 17, 1009–1052.",
    "Li & Wang 2007": "Li, B. & Wang, S. (2007). On directional regression for dimension "
    "reduction. Journal of the American Statistical Association 102, 997–1008.",
    "Li et al. 2005": "Li, B., Zha, H. & Chiaromonte, F. (2005). Contour regression: a general "
    "approach to dimension reduction.",
    "Li 2018": "Li, B. (2018). Sufficient dimension reduction: methods and applications with R. "
    "CRC Press.",
    "Panaretos & Zemel 2019": "Panaretos, V. M. & Zemel, Y. (2019). Statistical aspects of "
    "Wasserstein distances. Annual Review of Statistics and Its Application 6, 405–431.",
    "Petersen & Müller 2019": "Petersen, A. & Müller, H.-G. (2019). Fréchet regression for random "
    "objects with Euclidean predictors. The Annals of Statistics 47, 691–719.",
    "Roy et al. 2014": "Roy, M., Schmid, S. & Tredan, G. (2014). Modeling and measuring graph "
    "similarity: the case for centrality distance. Proceedings of the 10th ACM International "
    "Workshop on Foundations of Mobile Computing, 47–52.",
    "Soale 2025": "Soale, A.-N. (2025). Detecting influential observations in single-index "
    "Fréchet regression. Technometrics, 1–12.",
    "Soale & Dong 2024": "Soale, A.-N. & Dong, Y. (2024). Sufficient dimension reduction for "
    "regression with metric space-valued responses. Manuscript; see also arXiv:2310.12402.",
    "Xia et al. 2002": "Xia, Y., Tong, H., Li, W. K. & Zhu, L.-X. (2002). An adaptive estimation "
    "of dimension reduction space. Journal of the Royal Statistical Society B 64, 363–410.",
    "Ying & Yu 2022": "Ying, C. & Yu, Z. (2022). Fréchet sufficient dimension reduction for "
    "random objects. Biometrika 109, 975–992.",
    "Zhang et al. 2023": "Zhang, Q., Xue, L. & Li, B. (2023). Dimension reduction for Fréchet "
    "regression. Journal of the American Statistical Association, 1–15.",
}

_METHODS = {
    "auto": "MetricSDR, which fits a smooth multi-index model to features of the distances between "
    "responses (building on Soale & Dong 2024)",
    "ols": "ordinary least squares (Li & Duan 1989)",
    "sir": "sliced inverse regression (Li 1991)",
    "save": "sliced average variance estimation (Cook & Weisberg 1991)",
    "dr": "directional regression (Li & Wang 2007)",
    "phd": "principal Hessian directions (see Li 2018)",
    "iht": "the iterative Hessian transformation (see Li 2018)",
    "opg": "the outer product of gradients (Xia et al. 2002)",
    "mave": "minimum average variance estimation (Xia et al. 2002)",
    "contour": "contour regression (Li et al. 2005) on the distances",
    "wire": "the weighted inverse regression ensemble (Ying & Yu 2022)",
}
_SURROGATES = {
    "sa": ", with distances between responses as surrogates (Soale & Dong 2024)",
    "kf": ", with a kernel of the distances as surrogates (Zhang et al. 2023)",
    "": "",
}
_METRIC_SOURCES = {
    "Wasserstein": "Panaretos & Zemel 2019",
    "Diffusion": "Hammond et al. 2013",
    "Centrality": "Roy et al. 2014",
    "Fourier": "Agrawal et al. 1993",
}


def method_phrase(method: str) -> str:
    surrogate, _, candidate = method.rpartition("-")
    return _METHODS[candidate] + _SURROGATES[surrogate]


def metric_phrase(metric: Metric) -> str:
    family = type(metric).__name__
    if family == "Given":
        return "the distances supplied"
    name = f"{metric.name[1:]}-Wasserstein" if family == "Wasserstein" else metric.name
    source = f" ({_METRIC_SOURCES[family]})" if family in _METRIC_SOURCES else ""
    return f"the {name}{' centrality' * (family == 'Centrality')} distance{source}"


def cited_in(text: str) -> list[str]:
    return sorted(reference for key, reference in REFERENCES.items() if f"{key})" in text)
