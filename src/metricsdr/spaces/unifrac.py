"""Distances between communities along the branches of their taxa's tree."""

from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows, as_floats
from metricsdr.core.citations import Citation
from metricsdr.core.errors import InputError, Option, listing, require_choice
from metricsdr.core.frames import as_pandas
from metricsdr.core.memory import require_memory
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.features import L1Features
from metricsdr.geometry.relative import RelativeDifferences, RelativeL1
from metricsdr.spaces.base import Metric
from metricsdr.spaces.edges import node_name

VARIANTS = ("weighted", "normalised", "unweighted", "generalised")
NAMES = tuple(f"{variant}-unifrac" for variant in VARIANTS)
BRANCH_COLUMNS = ["parent", "child", "length"]
_GENERALISED = Citation(
    "Chen et al. 2012",
    "Chen, J., Bittinger, K., Charlson, E. S., Hoffmann, C., Lewis, J., Wu, G. D., Collman, R. G., "
    "Bushman, F. D. & Li, H. (2012). Associating microbiome composition with environmental "
    "covariates using generalized UniFrac distances. Bioinformatics 28, 2106–2113.",
)


@dataclass(frozen=True, eq=False)
class UniFrac(Metric):
    """Σ b·|p − p′| over the branches, where b is a length and p the share of the taxa below it.

    Parameters
    ----------
    tree : data frame
        A row for each branch of a rooted tree, with the columns parent, child and length, as
        `read_tree` gives. Each taxon is the child of one branch.
    variant : {"weighted", "normalised", "unweighted", "generalised"}
        "normalised" divides by Σ b·(p + p′). "unweighted" is the share of the two communities'
        branch length that only one of them has. "generalised" is the mean of |p − p′| / (p + p′),
        weighted by b·(p + p′)^alpha.
    alpha : float
        For "generalised", from 0 to 1: the lower, the more rare lineages count.

    Examples
    --------
    >>> tree = pd.DataFrame({"parent": "root", "child": ["a", "b"], "length": [1.0, 3.0]})
    >>> shares = pd.DataFrame({"a": [1.0, 0.5], "b": [0.0, 0.5]})
    >>> print(ms.Compositions(shares, metric=ms.metrics.UniFrac(tree)).distances()[0, 1])
    2.0
    """

    tree: Any = field(repr=False)
    variant: str = "weighted"
    alpha: float = 0.5
    citations = (
        Citation(
            "Lozupone & Knight 2005",
            "Lozupone, C. & Knight, R. (2005). UniFrac: a new phylogenetic method for comparing "
            "microbial communities. Applied and Environmental Microbiology 71, 8228–8235.",
        ),
        Citation(
            "Lozupone et al. 2007",
            "Lozupone, C. A., Hamady, M., Kelley, S. T. & Knight, R. (2007). Quantitative and "
            "qualitative β diversity measures lead to different insights into factors that "
            "structure microbial communities. Applied and Environmental Microbiology 73, "
            "1576–1585.",
        ),
    )

    def __post_init__(self) -> None:
        require_choice("variant", self.variant, VARIANTS)
        if not isinstance(self.alpha, Real) or not 0 <= self.alpha <= 1:
            raise InputError(f"alpha is {self.alpha!r}; give a number from 0 to 1.")
        if self.variant == "generalised":
            object.__setattr__(self, "citations", (_GENERALISED,))
        elif self.alpha != UniFrac.alpha:
            raise InputError('alpha belongs to the variant "generalised". Choose that.')

    @property
    def name(self) -> str:
        return f"{self.variant}-unifrac"

    @property
    def phrase(self) -> str:
        power = f" with α = {self.alpha:g}" * (self.variant == "generalised")
        return f"the {self.variant} UniFrac distance{power}"

    def geometry(self, response: Any) -> Geometry:
        children, parents, lengths = _branches(as_pandas(self.tree))
        shares = response.shares
        tips = _tips(children, response.columns, shares.any(axis=0))
        require_memory(3 * len(shares) * len(parents), "UniFrac", "Leave out rare taxa.")
        below = np.zeros((len(parents) + 1, len(shares)))  # the last row is the root's
        np.add.at(below, tips, shares.T)
        for branch in _tips_first(parents):
            below[parents[branch]] += below[branch]
        used = np.flatnonzero(below[:-1].any(axis=1))
        amounts = below[used].T > 0 if self.variant == "unweighted" else below[used].T
        if self.variant == "generalised":
            return RelativeDifferences(below[used].T, lengths[used], float(self.alpha))
        if self.variant == "weighted":
            return L1Features(amounts * lengths[used])
        return RelativeL1(amounts * lengths[used], of_union=self.variant == "unweighted")


def needs_tree(metric: str) -> InputError:
    return InputError(
        f"The metric {metric} needs a tree, and one of the names {listing(NAMES)}. Give a file "
        "with ",
        Option("tree"),
        ", or use ms.metrics.UniFrac(tree).",
    )


def _branches(tree: Any) -> tuple[pd.Index, Rows, Floats]:
    """Each branch's lower end, the branch above it or −1, and its length."""
    if not isinstance(tree, pd.DataFrame) or not set(BRANCH_COLUMNS) <= set(tree.columns):
        raise InputError(
            f"The tree needs the columns {listing(BRANCH_COLUMNS)}. Read it with ms.read_tree."
        )
    parents, children = (pd.Index(tree[end].map(node_name)) for end in BRANCH_COLUMNS[:2])
    if children.has_duplicates:
        repeated = listing(children[children.duplicated()].unique())
        raise InputError(f"The tree has several branches to {repeated}. Give each node one parent.")
    above, lengths = children.get_indexer(parents), as_floats(tree["length"], "the branch lengths")
    if len(roots := parents[above < 0].unique()) != 1:
        raise InputError(f"The tree has {len(roots)} roots [{listing(roots)}]; give it one.")
    if (wrong := ~((lengths >= 0) & np.isfinite(lengths))).any():
        raise InputError(
            f"The branch to {children[wrong][0]} has the length {lengths[wrong][0]:g}. Give every "
            "branch a length of 0 or more."
        )
    return children, above, lengths


def _tips_first(parents: Rows) -> list[int]:
    """The branches, each after all those below it."""
    waiting = np.bincount(parents[parents >= 0], minlength=len(parents))
    order = np.flatnonzero(waiting == 0).tolist()
    for branch in order:  # which grows on the way
        if (parent := parents[branch]) >= 0:
            waiting[parent] -= 1
            order += [parent] * int(waiting[parent] == 0)
    if len(order) < len(parents):
        raise InputError("Some branches of the tree run in a circle. Check parent and child.")
    return order


def clades(tree: Any, taxa: list[str], height: float) -> list[str]:
    """For each taxon, its largest clade whose taxa lie within `height` of their ancestor.

    A clade is named after its first taxon in the alphabet, with the number of the others.
    """
    children, parents, lengths = _branches(as_pandas(tree))
    tips, order = _tips(children, taxa, np.ones(len(taxa), bool)), _tips_first(parents)
    heights = np.full(len(parents) + 1, -np.inf)  # of each branch's lower end, and of the root
    heights[tips] = 0
    for branch in order:
        heights[parents[branch]] = max(heights[parents[branch]], heights[branch] + lengths[branch])
    tops = np.arange(len(heights))
    for branch in reversed(order):
        if heights[parents[branch]] <= height:
            tops[branch] = tops[parents[branch]]
    members = pd.Series(taxa).groupby(tops[tips])
    named = zip(members.transform("min"), members.transform("size"), strict=True)
    return [first + f" and {size - 1:,} more" * (size > 1) for first, size in named]


def _tips(children: pd.Index, taxa: list[str], needed: np.ndarray) -> Rows:
    tips = children.get_indexer(taxa)
    if len(absent := np.flatnonzero((tips < 0) & needed)):
        raise InputError(
            f"The tree lacks {len(absent):,} of the taxa: "
            f"{listing(taxa[j] for j in absent)}. Name its tips as the table does."
        )
    return tips
