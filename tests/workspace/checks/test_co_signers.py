"""Files with several signatures, and signatures in several files."""

import json
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import pytest
from PIL import Image, ImageDraw, ImageFont

from siglib.verification.verdict import Verdict
from siglib.workspace.batch import Batch, identify_signer
from siglib.workspace.checks.claims import Claim
from siglib.workspace.checks.co_signers import (
    BESIDE_A_MATCH,
    IN_DOUBT,
    combine_verdicts,
    decisive_verdict,
    is_co_signer,
)
from siglib.workspace.people import Person
from tests.support.command import run
from tests.support.documents import CLAUSE, signed
from tests.support.samples import forged, genuine, references, saved

ADA, BO = "Ada", "Bo Quist"


def verdict(decision, **more):
    return Verdict(decision, {"match": 3.0, "no match": -4.0}.get(decision, 0.0), 5, 0, "", "balanced", 1, -1, **more)


@cache
def lease(*uploads, title="Lease"):
    page = Image.new("L", (1240, 1754), 255)
    for line in range(8 + len(title)):
        ImageDraw.Draw(page).text((100, 120 + 36 * line), f"{title} {line}. {CLAUSE}", 0, ImageFont.load_default(18))
    for left, upload in zip((100, 680), uploads, strict=False):
        page = signed(page, upload, left, 1100, 460)
    return saved(page)


def leases():
    return {
        "clean.png": lease(genuine("scan", 6)),
        "co-signed.png": lease(genuine("scan", writer=8), genuine("scan", 7), title="Loan"),
        "forged.png": lease(genuine("scan", 8), forged("scan", 1), title="Mortgage"),
    }


@pytest.fixture
def folder(workspace, tmp_path):
    workspace.people.enrol(ADA, references("scan"))
    (tmp_path / ADA).mkdir()
    return tmp_path / ADA


@pytest.mark.parametrize(
    ("others", "counts_as"),
    [
        ([verdict("match")], "match"),
        ([verdict("no match", unrelated=True)], "match"),
        ([verdict("no match")], "no match"),
        ([verdict("inconclusive")], "inconclusive"),
        ([verdict("copy")], "copy"),
        ([verdict("copy", unrelated=True, seen_on="a.pdf")], "copy"),
        ([verdict("no match", unrelated=True), verdict("inconclusive")], "inconclusive"),
    ],
)
def test_a_match_counts_only_beside_matches_and_co_signers(others, counts_as):
    match, *rest = combine_verdicts([verdict("match"), *others])
    assert decisive_verdict([match, *rest]).decision == counts_as
    assert (IN_DOUBT in match.notes) == (counts_as != "match")
    assert all(one.beside_a_match == (one.decision != "match") for one in rest)


@pytest.mark.parametrize("own", ["inconclusive", "no match", "copy"])
def test_a_co_signer_is_not_accused_beside_a_signature_in_doubt(own):
    other, theirs = combine_verdicts([verdict("no match", unrelated=True), verdict(own)])
    assert decisive_verdict([other, theirs]) == theirs == verdict(own)
    assert is_co_signer(other)
    assert "co-signer" in other.strength
    assert "is a match" not in other.strength


def test_where_every_signature_is_anothers_nobody_is_a_co_signer():
    verdicts = combine_verdicts([verdict("no match", unrelated=True)] * 2)
    assert decisive_verdict(verdicts).decision == "no match"
    assert not any(map(is_co_signer, verdicts))


def test_history_keeps_a_co_signer_beside_a_forgery_as_one(folder, workspace):
    (folder / "a.png").write_bytes(lease(genuine("scan", writer=8), forged("scan", 1)))
    result = run("verify", folder / "a.png", "--person", ADA)
    assert (result.exit_code, result.stdout.count("someone else's")) == (1, 1)
    kept = workspace.history.checks(workspace.history.ids())
    assert sorted(is_co_signer(check.verdict) for check in kept) == [False, True]


@pytest.mark.parametrize(
    ("second", "named", "counts_as"),
    [
        (verdict("no match"), BO, "match"),
        (verdict("inconclusive"), BO, "match"),
        (verdict("copy"), BO, "copy"),
        (verdict("no match", unrelated=True), ADA, "no match"),
        (verdict("no match"), None, "no match"),
    ],
)
def test_whom_a_second_signature_is_identified_as_settles_whose_it_is(second, named, counts_as):
    people = [Person(name, name, ()) for name in (ADA, BO)]
    identifier = SimpleNamespace(identify=lambda *_: SimpleNamespace(person=named))
    second, _ = identify_signer(identifier, second, None, people[0], people)
    assert decisive_verdict(combine_verdicts([verdict("match"), second])).decision == counts_as


def test_a_forgery_beside_a_match_comes_first_and_a_co_signer_before_the_clean(folder, workspace):
    workspace.people.enrol(BO, references("scan", 8, 3))
    for name, data in leases().items():
        (folder / name).write_bytes(data)
    result = run("batch", folder, "--json")
    rows = json.loads(result.stdout)
    assert result.exit_code == 1
    assert [(row["file"].removeprefix("Ada/"), row["decision"] == "match") for row in rows] == [
        ("forged.png", False),
        ("forged.png", True),
        ("co-signed.png", True),
        ("co-signed.png", False),
        ("clean.png", True),
    ]
    assert rows[0]["remark"].startswith(BESIDE_A_MATCH["no match"])
    assert rows[1]["remark"].startswith(IN_DOUBT)
    assert f"looks like {BO}'s" in rows[3]["remark"]
    assert "2 match" in result.stderr
    assert "1 file with another signature" in result.stderr
    by_batch = workspace.store.query("SELECT decision, remarks FROM checks ORDER BY score")
    assert BO not in str(by_batch)

    workspace.history.delete(workspace.history.ids())
    results = [run("verify", folder / name, "--person", ADA) for name in leases()]
    assert [result.exit_code for result in results] == [0, 0, 1]
    assert "co-signer" in results[1].stdout
    assert "no match" not in results[1].stdout
    assert workspace.store.query("SELECT decision, remarks FROM checks ORDER BY score") == by_batch


def test_a_forgery_beside_a_match_is_found_when_nobody_is_claimed(folder):
    (folder / "forged.png").write_bytes(leases()["forged.png"])
    result = run("batch", folder, "--identify", "--no-keep", "--json")
    assert result.exit_code == 1
    assert json.loads(result.stdout)[0]["remark"].startswith(BESIDE_A_MATCH["no match"])


@pytest.mark.parametrize(("keep", "in_processes"), [("--keep", False), ("--no-keep", False), ("--no-keep", True)])
def test_the_second_document_with_the_same_signature_is_a_copy(folder, monkeypatch, keep, in_processes):
    if in_processes:
        monkeypatch.setattr("siglib.workspace.batch.processes_for", lambda *_, **__: 2)
    for name, title in (("1.png", "Lease"), ("2.png", "Last will")):
        (folder / name).write_bytes(lease(genuine("scan", 6), title=title))
    copy, match = json.loads(run("batch", folder, keep, "--json").stdout)
    assert [(row["file"], row["decision"]) for row in (copy, match)] == [("Ada/2.png", "copy"), ("Ada/1.png", "match")]
    assert "1.png" in copy["remark"]
    if not in_processes:
        files = [folder / "2.png"] if keep == "--keep" else [folder / "1.png", folder / "2.png"]
        assert json.loads(run("verify", *files, "--person", ADA, keep, "--json").stdout)[-1]["decision"] == "copy"


def test_large_files_are_read_only_a_few_ahead(workspace, monkeypatch):
    monkeypatch.setattr("siglib.workspace.batch.CHUNK_BYTES", 1000)
    read = []
    claim = Claim("a.txt", lambda: read.append(1) or b"x" * 600)
    files = Batch(workspace, []).run([replace(claim, file=f"{at}.txt") for at in range(30)], keep=False)
    assert max(len(read) - done for done, _ in enumerate(files)) == 2
