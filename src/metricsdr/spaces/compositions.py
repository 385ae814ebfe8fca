"""Shares of a whole, such as the taxa of a microbiome."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import entr, softmax

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.errors import InputError, Option, listing, require_share
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.features import L1Features, L2Features
from metricsdr.spaces.base import Metric
from metricsdr.spaces.community_metrics import (
    AbundanceBrayCurtis,
    Jaccard,
    RobustAitchison,
    Sorensen,
)
from metricsdr.spaces.counts import common_depth, count_totals, expected_diversity, rarefied
from metricsdr.spaces.directions import unit_rows
from metricsdr.spaces.parts import Parts, Summaries
from metricsdr.spaces.unifrac import UniFrac, clades, needs_tree
from metricsdr.spaces.vectors import MOST_SUMMARIES, Rowwise

_HIGHEST_CLASS = 10  # of the usual cover scales: Braun-Blanquet's, van der Maarel's and Domin's
_AT_EQUAL_DEPTH = (
    "For counts, it is the mean over all subsamples as deep as the shallowest sample; outlying "
    "shallow samples set no depth, and are taken whole."
)
_DIVERSITIES = {
    "Richness": "Richness is the number of taxa present.",
    "Shannon diversity": "Shannon diversity is −Σ p log p over the shares.",
    "Simpson diversity": "Simpson diversity is 1 − Σ p² over the shares.",
}


@dataclass(frozen=True)
class Hellinger(Metric):
    """‖√p − √p′‖ / √2, between 0 and 1.

    Examples
    --------
    >>> Y = ms.Compositions([[5, 0], [0, 2]], metric="hellinger")
    >>> print(Y.distances()[0, 1].round(3))
    1.0
    """

    name = "hellinger"

    def geometry(self, response: "Compositions") -> Geometry:
        return L2Features(np.sqrt(response.shares), 0.5**0.5)


@dataclass(frozen=True)
class BrayCurtis(Metric):
    """Σ|p − p′| / 2: Bray-Curtis on shares.

    Examples
    --------
    >>> Y = ms.Compositions([[5, 5], [1, 3]], metric="bray-curtis")
    >>> print(Y.distances()[0, 1].round(3))
    0.25
    """

    name = "bray-curtis"

    def geometry(self, response: "Compositions") -> Geometry:
        return L1Features(response.shares, 0.5)


@dataclass(frozen=True)
class Aitchison(Metric):
    """The Euclidean distance of centred log ratios, after adding `pseudocount` to every part.

    Parameters
    ----------
    pseudocount : float
        In the units of the data. It must be above 0 if any part is 0.

    Examples
    --------
    >>> Y = ms.Compositions([[1, 1], [0, 4]], metric=ms.metrics.Aitchison(pseudocount=0.5))
    >>> print(Y.distances()[0, 1].round(3))
    1.554
    """

    pseudocount: float = 0.0
    name = "aitchison"

    def __post_init__(self) -> None:
        if not isinstance(self.pseudocount, Real) or not 0 <= self.pseudocount < np.inf:
            raise InputError(f"pseudocount is {self.pseudocount!r}; give a number of 0 or more.")

    @property
    def phrase(self) -> str:
        added = f", with {self.pseudocount:g} added to every part" * bool(self.pseudocount)
        return f"the Aitchison distance{added}"

    def log_ratios(self, response: "Compositions") -> Floats:
        parts = response.values + self.pseudocount
        if not parts.all():
            i, j = np.argwhere(parts == 0)[0]
            raise InputError(
                f"Part {response.columns[j]} of {response.subject(i)} is 0, and aitchison takes "
                "logarithms. Add a pseudocount, with ",
                Option("metric", Aitchison(pseudocount=0.5)),
                ", or use ",
                Option("metric", "hellinger"),
                ".",
            )
        return _centred_logs(parts)

    def geometry(self, response: "Compositions") -> Geometry:
        return L2Features(self.log_ratios(response))


def _pseudocount_in(parts: Floats) -> float:
    """The least entry, if it is at most 1 and more common than one count above it, as zeros are."""
    least = float(parts.min())
    above = max((parts == least + 1).sum(), 1)  # among measured amounts, some one is the least
    stands_for_zero = 0 < least <= 1 and (parts == least).sum() > above
    return least if stands_for_zero and (parts.max(axis=1) > least).all() else 0.0


def _groups(by: Any, taxa: list[str], height: float | None) -> np.ndarray:
    """The name of each taxon's group."""
    if height is not None:
        if not isinstance(height, Real) or not height >= 0:
            raise InputError(f"height is {height!r}; give a branch length of 0 or more.")
        return np.array(clades(by, taxa, height))
    if callable(by):
        by = {taxon: by(taxon) for taxon in taxa}
    if not isinstance(by, dict | pd.Series):
        raise InputError(
            "Give each taxon's group as a dict, a function or a series indexed by the taxa, such "
            "as taxonomy['Genus']. A tree needs a height."
        )
    groups = pd.Series(by, dtype=object).rename(index=str)
    if groups.index.has_duplicates:
        repeated = listing(groups.index[groups.index.duplicated()].unique())
        raise InputError(f"The groups list {repeated} more than once. Give each taxon one group.")
    if absent := [taxon for taxon in taxa if taxon not in groups.index]:
        raise InputError(
            f"The groups lack {len(absent):,} of the taxa: {listing(absent)}. Name them as the "
            "table does."
        )
    return np.array([str(name).strip() or "Unclassified" for name in groups[taxa].fillna("")])


def _centred_logs(parts: Floats) -> Floats:
    logs = np.log(parts)
    return logs - logs.mean(axis=1, keepdims=True)


def shares_of_log_ratios(ratios: Floats) -> Floats:
    return np.maximum(softmax(ratios, axis=1), np.finfo(float).tiny)


def shares_of_roots(roots: Floats) -> Floats:
    """The nearest point of the sphere's positive part; a corner if no root is positive."""
    return unit_rows(np.maximum(roots, 0), roots) ** 2


class Compositions(Rowwise):
    """Counts or shares of q parts for each subject. Distances compare the shares.

    Parameters
    ----------
    data : array-like of shape (n, q)
        Numbers of 0 or more. A label that a subject's dictionary or series lacks counts as 0.
    metric : {"hellinger", "bray-curtis", "aitchison"} or Metric
        The distance between two compositions. `metrics.UniFrac(tree)` follows a phylogeny.
        "jaccard" and "sorensen" compare presences, "robust-aitchison" the log ratios of the taxa
        present, and "abundance-bray-curtis" the numbers as given.
    ids : sequence, optional
        The subjects' ids. By default, the data's index or keys.
    counts : bool, optional
        Whether the numbers count reads or individuals, so that their totals are sample sizes. By
        default whole numbers do, unless none is above 10, as with presences and cover classes.

    Attributes
    ----------
    shares : ndarray of shape (n, q)
        Each row divided by its sum.
    columns : list of str
        The names of the parts.

    Examples
    --------
    >>> ms.Compositions([{"oak": 3, "ash": 1}, {"oak": 2}]).shares
    array([[0.75, 0.25],
           [1.  , 0.  ]])
    """

    metrics = (Hellinger(), BrayCurtis(), Aitchison())
    other_metrics = (Jaccard(), Sorensen(), AbundanceBrayCurtis(), RobustAitchison())
    summary_definitions: ClassVar = {
        name: f"{definition} {_AT_EQUAL_DEPTH}" for name, definition in _DIVERSITIES.items()
    }
    noun = "compositions"
    name = "Share"
    part_nouns = ("taxon", "share")
    size_noun = "counts"
    _absent = 0.0
    _added = 0.0  # a pseudocount that the data already hold
    _drawn = False  # whether these are subsampled counts, which have no `sizes`

    def __init__(
        self,
        data: Any,
        *,
        metric: str | Metric = "hellinger",
        ids: Any = None,
        counts: bool | None = None,
    ) -> None:
        parts = self._table(data, ids)
        if parts.min() < 0:
            i, j = np.argwhere(parts < 0)[0]
            raise InputError(
                f"Part {self.columns[j]} of {self.subject(i)} is {parts[i, j]:g}. Give counts or "
                "shares of 0 or more, or, for transformed data, use Vectors (",
                Option("kind", "vector"),
                " for a file).",
            )
        if not (filled := parts.any(axis=1)).all():
            name = self.subject(int(filled.argmin()))
            raise InputError(
                f"The composition of {name} is all zero, so it has no shares. Drop it."
            )
        if counts or (counts is None and parts.max() > _HIGHEST_CLASS):
            self._added = _pseudocount_in(parts)
            self._sizes = count_totals(row - self._added for row in parts)
        if counts and self._sizes is None:
            raise InputError(
                "Counts are whole numbers, with totals under a billion. Give those, or drop ",
                Option("counts", True),
                ".",
            )
        self._store(parts, metric)

    def _resolve(self, metric: Any) -> Metric:
        if isinstance(metric, str) and "unifrac" in metric.lower():
            raise needs_tree(metric)
        return metric if isinstance(metric, UniFrac) else super()._resolve(metric)

    def without_rare(self, prevalence: float) -> Self:
        """The compositions of the taxa that enough subjects have.

        Parameters
        ----------
        prevalence : float
            The least share of the subjects that must have a taxon.

        Returns
        -------
        Compositions

        Examples
        --------
        >>> ms.Compositions([[5, 1, 0], [4, 2, 0], [3, 3, 1]]).without_rare(0.5).columns
        ['0', '1']
        """
        least = require_share("min_prevalence", prevalence, 0.1)
        kept = (self.abundances > 0).mean(axis=0) >= least - 1e-12
        if kept.sum() < 2:
            raise InputError(Option("min_prevalence", least), " keeps under two taxa. Lower it.")
        table = pd.DataFrame(self.values, columns=self.columns).loc[:, kept]
        other = type(self)(table, metric=self.metric, ids=self.ids, counts=self._sizes is not None)
        step = (
            f"Of {len(kept):,} taxa, the {kept.sum():,} that at least {100 * least:g}% of the "
            "subjects have were kept."
        )
        return other._prepared_from(self, step)

    def summed(self, by: Any, height: float | None = None) -> Self:
        """The compositions of larger groups of taxa, such as genera or the clades of a tree.

        Parameters
        ----------
        by : dict, series, function or tree
            Each taxon's group, such as a column of a taxonomy table. Taxa whose group is missing
            or empty are summed as "Unclassified". With `height`, a tree as `read_tree` gives.
        height : float, optional
            Sum each largest clade whose taxa are within this branch length of their ancestor.

        Returns
        -------
        Compositions
            Under the same metric, but "hellinger" for UniFrac, whose tips are gone.

        Examples
        --------
        >>> Y = ms.Compositions([{"Poa annua": 3, "Poa alpina": 1, "Carex nigra": 2}])
        >>> Y.summed(lambda name: name.split()[0]).columns
        ['Carex', 'Poa']
        """
        groups = _groups(by, self.columns, height)
        table = pd.DataFrame(self.abundances.T).groupby(groups).sum().T + self._added
        metric = self.metrics[0] if isinstance(self.metric, UniFrac) else self.metric
        other = type(self)(table, metric=metric, ids=self.ids, counts=self._sizes is not None)
        other._added, other._sizes = self._added, self.sizes
        step = f"The {len(groups):,} taxa were summed into {table.shape[1]:,} groups."
        return other._prepared_from(self, step)

    @property
    def sizes(self) -> Rows | None:
        return None if isinstance(self.metric, AbundanceBrayCurtis) else super().sizes

    @property
    def abundances(self) -> Floats:
        """The values without any pseudocount that they came with, so that an absence is 0."""
        return self.values - self._added if self._added else self.values

    def _subsampled(self, sizes: Rows, rng: np.random.Generator) -> Self:
        by_name, parts = np.argsort(self.columns), self.values - self._added
        for row, size in zip(parts, sizes, strict=True):
            row[by_name] = rarefied(row[by_name], size, rng)
        parts += self._added
        no_logarithm = self.metric == Aitchison() and not parts.all()
        other = self._like(parts, metric=Aitchison(0.5) if no_logarithm else self.metric)
        other._drawn = True
        note = "Subsampling left zeros, so half a count was added to every part."
        return other.with_notes([*self.notes, *[note] * no_logarithm])

    @property
    def shares(self) -> Floats:
        parts = self.values
        return parts / parts.sum(axis=1, keepdims=True)

    def _parts(self, noun: str) -> Parts:
        labels = pd.Index(self.column_names, name="taxon")
        if noun == "share":
            return Parts(self.shares, labels, "taxon", self.value_label)
        (ratios, added), unseen = self._log_ratios(), ~self.values.any(axis=0)
        # A taxon that nobody has would only mirror the others' geometric mean.
        ratios[:, unseen] = ratios[:, unseen].mean(axis=0)
        zeros = f", after {added:.3g} was added to every entry" * bool(added)
        definition = f"The {len(labels):,} taxa were taken as centred log ratios{zeros}."
        unit = "Centred log ratio"
        return Parts(ratios, labels, "taxon", unit, definition=definition, amounts=self.abundances)

    def _log_ratios(self) -> tuple[Floats, float]:
        """And what was added for zeros: the metric's pseudocount, or half the least count.

        Of shares, it is half the median of the subjects' least, so no one entry sets the scale.
        """
        if isinstance(self.metric, Aitchison):
            return self.metric.log_ratios(self), self.metric.pseudocount
        whole = (self.values == np.rint(self.values)).all()
        parts = self.values if whole else self.shares
        least = parts.min(axis=1, initial=np.inf, where=parts > 0)
        added = 0.0 if parts.all() else float(least.min() if whole else np.median(least)) / 2
        return _centred_logs(parts + added), added

    def _summaries(self) -> dict[str, Floats]:
        shares = self.shares
        largest = np.argsort(-shares.mean(axis=0), kind="stable")[: MOST_SUMMARIES - 1]
        parts = {f"Share of {self.column_names[j]}": shares[:, j] for j in largest}
        return dict(zip(_DIVERSITIES, self._diversities(), strict=True)) | parts

    def _reported(self) -> Summaries:
        units = "taxa", "", ""
        return dict(zip(_DIVERSITIES, zip(self._diversities(), units, strict=True), strict=True))

    def _diversities(self) -> Any:
        amounts = self.abundances
        if (totals := count_totals(amounts) if self._drawn else self.sizes) is not None:
            return expected_diversity(np.rint(amounts), common_depth(totals)).T
        shares = amounts / amounts.sum(axis=1, keepdims=True)
        return np.sign(shares).sum(axis=1), entr(shares).sum(axis=1), 1 - (shares**2).sum(axis=1)

    @property
    def mean_metric(self) -> Metric:
        # Means are shares with no zero, so they take no pseudocount.
        return Aitchison() if isinstance(self.metric, Aitchison) else Hellinger()

    def means(self, weights: Floats) -> Self:
        if isinstance(self.metric, Aitchison):
            return self._like(shares_of_log_ratios(weights @ self.metric.log_ratios(self)))
        return self._like(shares_of_roots(weights @ np.sqrt(self.shares)))

    def _in_our_layout(self, other: Self) -> Floats:
        return super()._in_our_layout(other) + getattr(other.metric, "pseudocount", 0)

    def _beside(self, other: Self) -> Self:
        both = np.vstack([self.values, Rowwise._in_our_layout(self, other)])
        return self._like(both, metric=self.metric)
