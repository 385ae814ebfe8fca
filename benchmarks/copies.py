"""How often simulated studies are refused for copies: those that have them, and ordinary ones.

Run: python -m benchmarks.copies
"""

import numpy as np

import metricsdr as ms
from metricsdr.data.copies import require_no_copies
from tests.data.test_copies import ORDINARY, SIDES, N

SAMPLES = 100


def is_refused(X, values):
    try:
        require_no_copies(X, ms.Vectors(values))
    except ms.InputError:
        return True
    return False


def main():
    rng = np.random.default_rng(1)
    for name, response in ORDINARY.items():
        designs = [np.arange(n) % k for n in (24, 60, 150, 600) for k in (2, 4, 12, 30)]
        found = [is_refused(x[:, None], response(x, rng)) for x in designs * (SAMPLES // 4)]
        print(f"ordinary, {name}: {sum(found)} of {len(found)}")
    for name, sides in SIDES.items():
        for join, most in {"each thrice": (3, 4), "one to four times": (1, 5)}.items():
            rows = (np.repeat(range(N), rng.integers(*most, N)) for _ in range(SAMPLES))
            found = [is_refused(*(side[it] for side in sides(rng))) for it in rows]
            print(f"{name}, {join}: {sum(found)} of {SAMPLES}")


if __name__ == "__main__":
    main()
