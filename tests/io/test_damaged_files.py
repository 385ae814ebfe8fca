"""However a file is damaged, it gives a result or an InputError."""

import os
import random
from contextlib import suppress

import pytest

import metricsdr as ms

ROUNDS = int(os.environ.get("METRICSDR_FUZZ_ROUNDS", "25"))
PIECES = [*',;\t "\n\r.-#é0', "", "NA", "inf", "1e999", "id", "True", "12:30", "1/2/03", "9" * 30]
LONG = "id,t,v\na,2021-01-01,1.5\na,2021-01-13,2\nb,2021-01-01,3\nb,2021-01-13,4\n"
BINS = "id,t,v\na,0-4,1\na,5-9,2\nb,0-4,3\nb,10+,4\n"
SAMPLES = [
    ("id;x;sex\na;1,5;m\nb;2;f\nc;3;f\n", None, {}),
    ("id,h1,h2\na,1.5,2\nb,3,4\n", "curve", {}),
    ("id,0-4,5-9\na,1,2\nb,3,4\n", "distribution", {"bins": "header"}),
    (LONG, "curve", {"value": "v", "time": "t"}),
    (LONG, "composition", {"value": "v", "part": "t"}),
    (BINS, "distribution", {"value": "v", "bins": "t"}),
    ("id,from,to,weight\na,x,y,1\nb,y,z,2\n", "network", {}),
    (",a,b\na,0,1.5\nb,1.5,0\n", "distances", {}),
    ("0 1 2\n1 0 3\n2 3 0\n", "distances", {}),
]


@pytest.mark.parametrize(("content", "kind", "options"), SAMPLES)
def test_random_damage(save, content, kind, options):
    def read(text):
        path = save(text)
        return (
            ms.read_response(path, kind, "id", **options)
            if kind
            else ms.read_predictors(path, "id")
        )

    assert len(read(content)) > 1
    chance = random.Random(0)
    for _ in range(ROUNDS):
        text = content
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(text) + 1)
            text = text[:at] + chance.choice(PIECES) + text[at + chance.choice([0, 1, 3, 12]) :]
        with suppress(ms.InputError):
            assert len(read(text)) > 0
