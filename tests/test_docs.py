"""Every Python example in the manual runs."""

import re
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    p
    for p in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    if "```python" in p.read_text("utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch, request):
    code = "\n".join(BLOCK.findall(page.read_text("utf-8")))
    if "counties.csv" in code:
        shutil.copytree(request.getfixturevalue("data_dir") / "texas_covid", tmp_path / "texas")
        tmp_path /= "texas"
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    exec(compile(code, page.name, "exec"), {"__name__": __name__})
    plt.close("all")
