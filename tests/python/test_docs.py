"""The examples, the manual's code and the docstrings' code all run."""

import doctest
import importlib
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import effclust

ROOT = Path(__file__).parents[2]
PAGES = {
    page.name: "\n".join(blocks)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if (blocks := re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
}


def run_script(path, folder):
    done = subprocess.run([sys.executable, path], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("path", sorted(ROOT.glob("docs/examples/*.py")), ids=lambda p: p.name)
def test_an_example_runs_and_writes_what_it_says(path, tmp_path):
    printed = run_script(path, tmp_path)
    assert printed
    assert set(re.findall(r"\w+\.png", printed)) == {file.name for file in tmp_path.glob("*.png")}


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_code_runs(page, tmp_path):
    (tmp_path / "page.py").write_text(PAGES[page])
    run_script("page.py", tmp_path)


def test_docstrings_tell_the_truth():
    names = [module.name for module in pkgutil.iter_modules(effclust.__path__, "effclust.")]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.attempted for result in results) > 20
    assert not any(result.failed for result in results)
