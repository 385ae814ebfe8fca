"""How often sa-SIR's automatic dimension is right, on the paper's designs at n = 500, p = 10.

Run: python -m benchmarks.dimension [repeats]
"""

import sys

import numpy as np
import pandas as pd

import metricsdr as ms
from benchmarks.markdown import markdown
from metricsdr.simulation.tables import printed_cells


def main(repeats=100):
    rows = []
    for design in printed_cells()["design"].unique():
        samples = (ms.simulate(design, 500, 10, [31, seed]) for seed in range(repeats))
        fits = [
            (ms.SurrogateSIR("auto").fit(s.X, s.Y).n_components_, len(s.basis)) for s in samples
        ]
        chosen, true = np.array(fits).T
        rows.append(
            (design, true[0], f"{np.mean(chosen == true):.0%}", f"{np.mean(chosen < true):.0%}")
        )
    print(markdown(pd.DataFrame(rows, columns=["design", "d", "right", "too few"])))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
