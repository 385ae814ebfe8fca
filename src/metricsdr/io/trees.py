"""A phylogenetic tree, from Newick text or a table of its branches."""

import re
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.io import formats
from metricsdr.io.cells import label
from metricsdr.io.formats import newick, qiime, r
from metricsdr.io.formats.nested import flattened
from metricsdr.io.source import FilePath, Source, source_of
from metricsdr.io.tables import read_table
from metricsdr.io.text import read_text
from metricsdr.spaces.rooting import at_midpoint
from metricsdr.spaces.unifrac import BRANCH_COLUMNS


def read_tree(path: FilePath, *, encoding: str | None = None) -> pd.DataFrame:
    """Read a tree, for `metrics.UniFrac`. An unrooted one is rooted at its midpoint.

    Parameters
    ----------
    path : str or path
        Newick or NEXUS text, also in a .qza; an R file with an ape tree or a phyloseq object; or a
        table with the columns parent, child and length, and perhaps one that names the tips.
    encoding : str, optional
        Of text that is not UTF-8.

    Returns
    -------
    pandas.DataFrame
        The parent, child and length of each branch.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "tree.csv"
    >>> _ = path.write_text("parent,child,length\\nroot,a,1\\nroot,b,3")
    >>> ms.read_tree(path)["child"].tolist()
    ['a', 'b']
    """
    return tree_of(source_of(path, encoding=encoding))


def tree_of(file: Source) -> pd.DataFrame:
    with qiime.unpacked(file) as source:
        is_text = not formats.is_stored(source) and source.suffix not in formats.workbooks.SUFFIXES
        if source.suffix in r.SUFFIXES:
            branches, rooted = _ape(source), None
        elif is_text and re.match(r"(?i)\s*([(\[]|#nexus)", text := read_text(source)):
            with source.opened_as("a tree", "Save one tree in Newick form, with branch lengths."):
                branches, rooted = newick.branches(text)
        else:
            branches, rooted = _table(source), True
    tree = pd.DataFrame(branches, columns=BRANCH_COLUMNS)
    # Programs write an unrooted tree from whichever inner node they like, which has three branches.
    if rooted is False or (rooted is None and (~tree["parent"].isin(tree["child"])).sum() > 2):
        file.note("The tree has no root, so it was rooted midway between its farthest tips.")
        tree = at_midpoint(tree)
    tree.attrs["notes"] = file.notes()
    return tree


def _ape(source: Source) -> list[tuple[str, str, Any]]:
    members = flattened(r.objects(source))
    if len(names := source.chosen([name for name in members if name.endswith("edge.length")])) != 1:
        raise source.error(f"It has {len(names)} trees with branch lengths. Save one by itself.")
    with source.opened_as("an ape tree"):
        edges, tips = (members[names[0].replace("edge.length", it)] for it in ("edge", "tip.label"))
        nodes = dict(enumerate(map(label, tips), 1))
        ends = ([nodes.get(k, f"(node {k})") for k in it] for it in np.transpose(np.asarray(edges)))
        return list(zip(*ends, map(float, members[names[0]]), strict=True))


def _table(source: Source) -> list[tuple[str, str, Any]]:
    header = read_table(source, "child").others()
    table = read_table(source, "child", [name for name in header if name.lower() != "length"])
    parents, children = (list(map(label, table[end])) for end in BRANCH_COLUMNS[:2])
    if len(others := table.others(*BRANCH_COLUMNS)) > 1:
        raise source.error(f"Any of {', '.join(others)} may name the tips. Keep one of them.")
    if others:
        tips = dict(zip(children, map(label, table[others[0]]), strict=True))
        tips = {node: tips[node] for node in set(children) - set(parents)}
        parents, children = ([tips.get(n, f"(node {n})") for n in it] for it in (parents, children))
    return list(zip(parents, children, table.values("length"), strict=True))
