"""Every Python example in the manual runs."""

import inspect
import re
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import metricsdr as ms

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
FOLDERS = {"counties.csv": "texas_covid", "stations.csv": "spanish_weather"}
PAGES = [
    p
    for p in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    if "```python" in p.read_text("utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch, request):
    code = "\n".join(BLOCK.findall(page.read_text("utf-8")))
    for file, folder in FOLDERS.items():
        if file in code:
            shutil.copytree(
                request.getfixturevalue("data_dir") / folder, tmp_path, dirs_exist_ok=True
            )
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    exec(compile(code, page.name, "exec"), {"__name__": __name__})
    plt.close("all")


@pytest.mark.parametrize("name", [n for n in ms.__all__ if not inspect.ismodule(getattr(ms, n))])
def test_each_public_name_is_documented(name):
    public = getattr(ms, name)
    assert f"::: {public.__module__}.{name}\n" in (ROOT / "docs" / "reference.md").read_text(
        "utf-8"
    )
    for heading in ("Parameters", "Examples", *["Returns"] * inspect.isfunction(public)):
        assert f"{heading}\n" in public.__doc__
