"""Trees, rare taxa, scales of edges, blocks, and subjects left out by name."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

QUICK = "--id id --out o --method sa-ols --dims 1 --skip prediction,intervals"


def subjects(n):
    table = pd.DataFrame({"id": [f"s{k}" for k in range(n)], "arm": np.resize(["a", "b"], n)})
    table.to_csv("x.csv", index=False)
    return table


def test_unifrac_without_rare_taxa_or_one_subject(run, rng, tmp_path):
    table = subjects(30)
    counts = rng.poisson(np.where(table[["arm"]] == "a", [30, 10, 20, 0], [10, 30, 20, 0]))
    counts[0, 3] = 1
    pd.DataFrame(counts, table["id"], list("pqrs")).to_csv("y.csv")
    Path("t.csv").write_text("parent,child,length\nroot,p,1\nroot,q,2\nroot,r,3\n")
    start = f"analyze x.csv y.csv --kind composition {QUICK} --tree {tmp_path}/t.csv"
    assert "weighted-unifrac, normalised" in run(start).err
    start += " --metric weighted-unifrac"
    assert "The tree lacks 1 of the taxa: s" in run(start).err
    assert "--leave-out has s99" in run(f"{start} --min-prevalence 0.2 --leave-out s99").err
    result = run(f"{start} --min-prevalence 0.2 --leave-out s3")
    summary = json.loads(Path("o/summary.json").read_text())
    assert (summary["data"]["metric"], summary["data"]["n_subjects"]) == ("weighted-unifrac", 29)
    assert summary["left_out"] == [{"id": "s3", "reason": "on request"}]
    assert summary["settings"]["--tree"] == "t.csv"
    assert "Check that the reasons" not in result.out
    assert "Of 4 taxa, the 3 that" in Path("o/report.html").read_text()


def test_blocks_of_nodes_on_a_log_scale(run, rng):
    table, A = subjects(30), rng.poisson(20, (30, 4, 4)).astype(float)
    A[1::2, 0, 1] *= 5
    np.savez("y.npz", A=np.triu(A, 1), id=table["id"].to_numpy(str))
    Path("atlas.csv").write_text("name,lobe\nw,front\nx,front\ny,back\nz,back\n")
    names = "--nodes atlas.csv:name --blocks atlas.csv:lobe --edge-scale log"
    assert (
        "in log(1 + Edge weight)" in run(f"analyze x.csv y.npz --kind network {QUICK} {names}").out
    )
    effects = pd.read_csv("o/part_effects.csv").query("kind == 'block'").set_index("part")
    assert list(effects.index[effects["adjusted"] <= 0.05]) == ["front – front"]
    assert abs(effects.loc["front – front", "effect"] - np.log(5)) < 0.3
    assert "The change within and between the blocks" in Path("o/report.html").read_text()


def test_time_in_a_declared_range(run, rng):
    table = subjects(30)
    values = pd.DataFrame(rng.normal(130, 40, (30, 50)), table["id"]).add_prefix("v")
    values.to_csv("y.csv")
    start = f"analyze x.csv y.csv --kind distribution {QUICK},figures --range"
    assert "--range takes two ends" in run(f"{start} 70").err
    assert "In range 70 to 180" in run(f"{start} 70,180 --range 250,inf").out
    effects = pd.read_csv("o/summary_effects.csv", index_col="summary")["effect"]
    high = 100 * (values >= 250).mean(axis=1).to_numpy()
    assert np.isclose(effects["In range 250 to inf"], high[1::2].mean() - high[::2].mean())


def test_a_networks_nodes_take_their_positions_and_names_from_a_file(run, rng):
    subjects(30)
    A = np.triu(rng.normal(9, 0.3, (30, 3, 3)), 1)
    A[1::2, 0, 1] += 3
    np.save("y.npy", A + A.mT)
    Path("p.csv").write_text("name,x,y\nF3,-1,1\nF4,1,1\nPz,0,-1\n")
    assert "F3 – F4" in run(f"analyze x.csv y.npy --kind network {QUICK} --positions p.csv").out
    assert "Nodes lie at their positions" in Path("o/report.html").read_text("utf-8")
