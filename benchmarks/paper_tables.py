"""Every cell of the paper's Tables 1-4 beside ours, and the slides' comparison.

Run: python -m benchmarks.paper_tables [repeats] [jobs]
"""

import sys

from benchmarks.markdown import markdown
from metricsdr.simulation.tables import reproduce


def side_by_side(cells):
    """A row for each setting and a column for each method: ours (printed)."""
    above = cells["method"].str.startswith("sa-") & (cells["ours"] > cells["printed"] + 0.05)
    text = cells["ours"].map("{:.3f}".format) + cells["printed"].map(" ({:.3f})".format)
    label = cells["method"] + (", " + cells["metric"] if cells["metric"].nunique() > 1 else "")
    cells = cells.assign(text=text.mask(above, "**" + text + "**"), label=label)
    table = cells.pivot_table("text", ["design", "n", "p"], "label", "first", sort=False)
    return table.fillna("").reset_index()


def main(repeats=500, n_jobs=-1):
    for title, cells in reproduce(None, repeats, n_jobs).items():
        table = cells.drop(columns=["n", "p"]) if "Slides" in title else side_by_side(cells)
        print(f"### {title}\n\n{markdown(table)}\n")
        print(f"The largest standard error of ours is {cells['ours_se'].max():.3f}.\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
