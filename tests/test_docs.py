import re

import pytest

from siglib.paths import BUNDLE
from tests.papers import contract
from tests.samples import genuine

PAGES = [*BUNDLE.glob("*.md"), *BUNDLE.glob("docs/*.md"), *BUNDLE.glob("data/*.md")]


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, attempt in (("known-1", 1), ("known-2", 2), ("known-3", 3), ("questioned", 6)):
        (tmp_path / f"{name}.png").write_bytes(genuine("scan", attempt).data)
    (tmp_path / "contract.pdf").write_bytes(contract("PDF"))
    for code in re.findall(r"```python\n(.*?)```", (BUNDLE / page).read_text(encoding="utf-8"), re.DOTALL):
        exec(code, {})
    assert capsys.readouterr().out.startswith("match")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
