"""However a file is damaged, it gives a result or an InputError."""

import gzip
import os
import random
from contextlib import suppress
from pathlib import Path
from time import process_time

import h5py
import numpy as np
import openpyxl
import psutil
import pytest
from scipy import sparse
from scipy.io import savemat

import metricsdr as ms
from metricsdr.core.isolation import isolated

ROUNDS = int(os.environ.get("METRICSDR_FUZZ_ROUNDS", "25"))
PIECES = [
    *",;\t \"\n\r.-#é0()[]:|'",
    "",
    "NA",
    "inf",
    "1e999",
    "id",
    "True",
    "12:30",
    "1/2/03",
    "9" * 30,
]
LONG = "id,t,v\na,2021-01-01,1.5\na,2021-01-13,2\nb,2021-01-01,3\nb,2021-01-13,4\n"
BINS = "id,t,v\na,0-4,1\na,5-9,2\nb,0-4,3\nb,10+,4\n"
STAMPS = "id,t,v\n" + "".join(
    f"{id},2021-01-13T{hour}:00+01:00,1\n" for id in "ab" for hour in (10, 11)
)
BIOM = (
    '{"rows":[{"id":"x"}],"columns":[{"id":"a"},{"id":"b"}],"shape":[1,2],"matrix_type":"sparse",'
)
BIOM += '"data":[[0,0,1],[0,1,2]]}'
R_FILES = Path(__file__).with_name("cases") / "r-objects"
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
    ("3\na\nb 1.5\nc 2 3\n", "distances", {}),
    ("b a 1.5\nc a 2\nc b 3\n", "distances", {}),
    ("id,a.b,a.c,b.c\np,1,2,3\nq,4,5,6\n", "network", {}),
    ("clade_name,p,q\nk__A,5,9\nk__A|p__B,2,8\nk__A|p__C,3,1\n", "composition", {}),
    (
        "id,x,g\n#q2:types,numeric,categorical\n#q2:missing,INSDC:missing,\na,1,1\nb,missing,2\n",
        None,
        {},
    ),
    (STAMPS, "curve", {"value": "v", "time": "t", "day_starts": "0:00"}),
    ("((a:1,'b c':[x]2)0.9:1,d:3,e:0);", "tree", {}),
    ("#NEXUS\nbegin trees; translate 1 a, 2 b; tree t = [&U] (1:1,2:2); end;", "tree", {}),
    (BIOM, "composition", {}),
]


@pytest.fixture(autouse=True)
def capped():
    """No damage may cost more than a gigabyte, or a second on average."""
    resource, start = pytest.importorskip("resource"), process_time()
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**30, limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, limits)
    assert process_time() - start < ROUNDS


@pytest.mark.parametrize(("content", "kind", "options"), SAMPLES)
def test_random_damage(save, content, kind, options):
    def read(text):
        path = save(text)
        if kind == "tree":
            return ms.read_tree(path)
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


@pytest.mark.parametrize(
    ("name", "kind"), [("phyloseq", "composition"), ("symmetric", "network"), ("array", "network")]
)
def test_random_damage_to_r_s_objects(save, name, kind):
    data, chance = gzip.decompress((R_FILES / f"{name}.rds").read_bytes()), random.Random(0)
    assert len(ms.read_response(save(data, "y.rds"), kind)) > 1
    for _ in range(ROUNDS):
        damaged = bytearray(data)
        damaged[chance.randrange(len(data))] = chance.choice([0, 1, 2, 9, 255])
        with suppress(ms.InputError):
            assert len(ms.read_response(save(bytes(damaged), "y.rds"), kind)) > 0


@pytest.mark.parametrize("spoilt", ["indices", "indptr"])
@pytest.mark.parametrize("value", [-1, 7, 2**31 - 1])
def test_a_sparse_matrix_s_indices_are_checked(tmp_path, spoilt, value):
    matrix = sparse.csc_array(1 - np.eye(3))
    savemat(tmp_path / "y.mat", {"y": matrix})
    stored, right = (tmp_path / "y.mat").read_bytes(), getattr(matrix, spoilt).tobytes()
    getattr(matrix, spoilt)[1] = value
    (tmp_path / "y.mat").write_bytes(stored.replace(right, getattr(matrix, spoilt).tobytes()))
    with h5py.File(tmp_path / "y.biom", "w") as file:
        file["observation/ids"], file["sample/ids"] = list("xyz"), list("abc")
        for name in ("data", "indices", "indptr"):
            file[f"observation/matrix/{name}"] = getattr(matrix, name)
    for name in ("y.mat", "y.biom"):
        with pytest.raises(ms.InputError, match="index"):
            ms.read_response(tmp_path / name, "composition")


def test_a_reader_s_crash_is_survived(tmp_path):
    with pytest.raises(RuntimeError, match="crashed"):
        isolated(os._exit, 1)
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "id", 1
    book.save(tmp_path / "x.xlsx")
    with pytest.raises(ms.InputError):
        ms.read_predictors(tmp_path / "x.xlsx", "id")
    assert isolated(abs, -2) == 2


def test_a_worker_reads_for_itself(monkeypatch):
    assert isolated(os.getpid) != os.getpid()
    monkeypatch.setattr("metricsdr.core.isolation.parent_process", object)
    assert isolated(os.getpid) == os.getpid()
