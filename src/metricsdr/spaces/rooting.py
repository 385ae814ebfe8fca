"""A root for a tree that has none."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra


def at_midpoint(tree: pd.DataFrame) -> pd.DataFrame:
    """The same branches, from a root halfway along the longest path (Farris 1972).

    A tree with faulty lengths or repeated tips stays as it is, for the metric to name its fault.
    """
    lengths = tree["length"].to_numpy(float)
    if not (0 < lengths.sum() < np.inf and lengths.min() >= 0 and tree["child"].is_unique):
        return tree
    codes, names = pd.factorize(tree[["parent", "child"]].to_numpy().ravel())
    codes = codes.astype(np.int32)  # SciPy 1.14 takes no other indices
    graph = csr_array((lengths, (codes[::2], codes[1::2])), (len(names), len(names)))
    if not np.isfinite(first := dijkstra(graph, False, 0)).all():
        return tree
    depth, back = dijkstra(graph, False, first.argmax(), return_predecessors=True)
    beyond, half = depth.argmax(), depth.max() / 2
    while depth[back[beyond]] > half:
        beyond = back[beyond]
    before = back[beyond]
    reach, parents = dijkstra(graph, False, beyond, return_predecessors=True)
    lengths, above = reach - reach[parents.clip(0)], names[parents.clip(0)]
    lengths[[before, beyond]] = half - depth[before], depth[beyond] - half
    above[[before, beyond]] = "(root)"
    return pd.DataFrame({"parent": above, "child": names, "length": lengths})
