import doctest
import inspect
import pkgutil
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
import typer
from playwright.sync_api import expect

import siglib
from siglib.cli import cli
from siglib.core.files import BUNDLE
from siglib.methods import method_named
from siglib.methods.running import parse_values
from siglib.workspace.store.schema import FORMAT_VERSION
from tests.support.browser import dashboard, open_page
from tests.support.command import run as command
from tests.support.documents import contract
from tests.support.driving import answer, go_to
from tests.support.samples import genuine

PAGES = [*BUNDLE.glob("*.md"), *BUNDLE.glob("docs/*.md"), *BUNDLE.glob("data/*.md")]
MANUAL = [page for page in PAGES if page.name != "CHANGELOG.md"]  # which names what is gone
SOURCE_FOLDERS = ("siglib", "pages", "training", "benchmarks", "tests", "data", "docs", ".ci")
ADDING = BUNDLE / "docs/adding-a-method.md"


def blocks(page, language):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return [code for its_language, code in fenced if its_language == language]


def commands(page, language):
    lines = re.findall(r"^siglib (.+)", "".join(blocks(page, language)), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.fixture
def example_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, attempt in (("known-1", 1), ("known-2", 2), ("known-3", 3), ("questioned", 6)):
        (tmp_path / f"{name}.png").write_bytes(genuine("scan", attempt).data)
    (tmp_path / "contract.pdf").write_bytes(contract("PDF"))


def test_the_python_examples_run(example_files, capsys):
    for page in sorted(set(PAGES) - {ADDING}):
        for code in blocks(page, "python"):
            exec(code, {})
    assert capsys.readouterr().out.startswith("match\nmatch ")


def public_names():
    """What the package exports, and whatever else the manual imports from it."""
    names = {f"siglib:{name}" for name in siglib.__all__}
    for code in (code for page in PAGES for code in blocks(page, "python")):
        for module, listed in re.findall(r"^from (siglib[\w.]*) import ([\w, ]+)", code, re.MULTILINE):
            names |= {f"{module}:{name.strip()}" for name in listed.split(",")}
    return sorted(
        name for name in names if inspect.isclass(one := pkgutil.resolve_name(name)) or inspect.isfunction(one)
    )


@pytest.mark.parametrize("name", public_names())
def test_a_public_name_documents_its_parameters_and_its_example_runs(name, example_files):
    public = pkgutil.resolve_name(name)
    text = inspect.getdoc(public)
    assert re.search(r"^(Parameters|Attributes)\n---", text, re.MULTILINE)
    if "Parameters\n---" in text and not (inspect.isclass(public) and issubclass(public, Exception)):
        documented = {one for line in re.findall(r"^(\w[\w, ]*) : ", text, re.MULTILINE) for one in line.split(", ")}
        assert documented >= inspect.signature(public).parameters.keys()
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for examples in doctest.DocTestFinder().find(public, extraglobs={"siglib": siglib, "np": np}):
        runner.run(examples)
    assert runner.tries
    assert not runner.failures


def test_the_first_steps_run(example_files):
    results = [command(*words) for words in commands(BUNDLE / "docs/first-steps.md", "sh")]
    assert [(result.exit_code, result.stderr.strip()) for result in results] == [(0, "")] * 8


def test_every_other_command_has_real_options_presets_and_settings():
    """These would train for minutes, on the reader's own dataset."""
    known = typer.main.get_command(cli).commands
    examples = [words for page in PAGES if page.name != "api.md" for words in commands(page, "")]
    assert len(examples) > 15
    for name, *arguments in examples:
        given = known[name].make_context(name, arguments).params
        if name == "train":
            changes = dict(pair.split("=") for pair in given["changes"] or ())
            swept = {key: parse_values(key, text)[0] for key, text in (one.split("=") for one in given["sweep"] or ())}
            method_named(given["method"]).settings.build(changes | swept, given["preset"])


def test_the_synopsis_has_every_command_and_option():
    synopsis = dict(re.findall(r"^siglib (\w+)(.*(?:\n +.*)*)", blocks(BUNDLE / "docs/api.md", "")[0], re.MULTILINE))
    known = typer.main.get_command(cli).commands
    assert synopsis.keys() == known.keys()
    for name, its in known.items():
        options = {re.sub("^--(no-)?", "", one.opts[0]) for one in its.params if one.opts[0].startswith("--")}
        assert set(re.findall(r"--(?:no-)?([\w-]+)", synopsis[name])) == options, name


def test_the_tables_are_as_described(workspace):
    text = (BUNDLE / "docs/workspace.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \|[^|]+\|(.+)\|$", text, re.MULTILINE)
    described = {table: re.findall(r"`(\w+)`", re.sub(r"\(.*?\)", "", columns)) for table, columns in rows}
    sql = (
        "SELECT table_name, list(column_name ORDER BY column_index) FROM duckdb_columns() WHERE NOT internal GROUP BY 1"
    )
    assert described == dict(workspace.store.query(sql))
    assert f"The format is version {FORMAT_VERSION}." in text


def test_the_added_method_trains_and_verifies(tmp_path, home, browser, workspace, monkeypatch):
    project = tmp_path / "project"
    for name in ("siglib", "pages", "data", ".streamlit"):
        shutil.copytree(BUNDLE / name, project / name)
    shutil.copy(BUNDLE / "app.py", project)
    for code in blocks(ADDING, "python"):
        (project / code.split()[1]).write_text(code, encoding="utf-8")
    (line,) = re.findall(r"Add `(.+?)` to `METHODS`", ADDING.read_text(encoding="utf-8"))
    listing = project / "siglib/methods/__init__.py"
    listing.write_text(listing.read_text().replace("METHODS = {", f"METHODS = {{{line}"))

    monkeypatch.setenv("PYTHONPATH", str(project))
    for words in commands(ADDING, "sh"):
        done = subprocess.run([sys.executable, "-m", "siglib", *words], cwd=project, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert done.stdout.count("tempo on Demo ink (synthetic): inconclusive") == 2
    assert [run.settings["power"] for run in workspace.runs.all()] == [1, 2]

    with dashboard(home) as server, browser.new_page() as page:
        open_page(page, server.url)
        go_to(page, "Tempo", "Lab")
        page.get_by_role("button", name="Train", exact=True).click()
        expect(page.get_by_text("Sweep of 2 runs")).to_be_hidden()
        expect(page.get_by_role("heading", name="Error rates")).to_be_visible(timeout=60_000)
        page.get_by_role("button", name="Use on Verify").click()
        page.get_by_text("Forged drawing").click()
        expect(answer(page)).to_have_text("No match")
        expect(page.get_by_text(f"Model tempo+{workspace.runs.all()[0].id}")).to_be_visible()
    assert len(workspace.runs.all()) == 3


def anchors(page):
    headings = re.findall(r"^#+ (.+)", re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_each_python_command_is_a_module_that_runs(page):
    for module in re.findall(r"python3? -m\s+((?:benchmarks|training|siglib|tests)[\w.]*)", page.read_text("utf-8")):
        path = BUNDLE.joinpath(*module.split("."))
        if not (path / "__main__.py").exists():
            assert '__name__ == "__main__"' in path.with_suffix(".py").read_text("utf-8"), module


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_each_source_path_exists(page):
    """A path starts at the repository or in the package, and a bare file name may lie in any folder of the source."""
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))
    folders = "|".join(SOURCE_FOLDERS)
    for path in re.findall(rf"`((?:{folders})/[\w./-]*|[\w/]+\.py)`", prose):
        roots = [BUNDLE, BUNDLE / "siglib"]
        if "/" not in path:
            roots += [file.parent for folder in SOURCE_FOLDERS for file in (BUNDLE / folder).rglob(path)]
        assert any((root / path).exists() for root in roots), path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
