import re
import subprocess
import sys

import pytest
from matplotlib.image import imread
from support import ROOT

BLOCKS = [
    pytest.param(block, id=f"{page.name}-{index}")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for index, block in enumerate(
        re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    )
]


@pytest.mark.parametrize("block", BLOCKS)
def test_a_block_of_the_docs_runs(block, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(block, {"__name__": "__main__"})


def test_the_example_draws_contacts_on_the_left_only(tmp_path):
    subprocess.run([sys.executable, ROOT / "examples/plot.py", tmp_path / "a.png"], check=True)
    picture = imread(tmp_path / "a.png")
    red = (picture[..., 0] > 0.7) & (picture[..., 1] < 0.3)
    middle = red.shape[1] // 2
    assert red[:, :middle].any()
    assert not red[:, middle:].any()
