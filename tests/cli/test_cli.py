import json

import siglib
from tests.support.command import refs, run
from tests.support.samples import AWKWARD_NAME, genuine, references, signatures, zipped


def test_verify_prints_json_alone_and_agrees_with_the_api(known, workspace):
    result = run("verify", "good.png", *refs(known), "--json", "--note", "hello")
    score = siglib.Verifier(signatures(references("scan"))).verify(genuine("scan").signature).score
    assert json.loads(result.stdout) == [
        {"file": "good.png", "page": 1, "box": None, "decision": "match", "score": score}
    ]
    (kept,) = workspace.history.checks(workspace.history.ids())
    assert (result.exit_code, kept.score, kept.note) == (0, score, "hello")


def test_verify_exit_codes(known):
    assert run("verify", "good.png", "forged.png", *refs(known)).exit_code == 1
    assert run("verify", known[0], *refs(known)).exit_code == 1
    for arguments in ([], ["--ref=empty.png"], ["--person=Nobody"], ["--person=A", *refs(known)]):
        result = run("verify", "good.png", *arguments)
        assert (result.exit_code, result.stdout, result.stderr[:6]) == (2, "", "Error:")


def test_one_bad_file_does_not_stop_the_rest(known):
    result = run("verify", "empty.png", "forged.png", *refs(known), "--json")
    assert (result.exit_code, [row["decision"] for row in json.loads(result.stdout)]) == (2, ["no match"])
    assert "empty.png: the file is empty" in result.stderr


def test_a_check_that_is_not_kept_writes_nothing(known, home):
    assert "good.png: match" in run("verify", "good.png", *refs(known), "--no-keep").stdout
    assert not home.exists()


def test_enrol_identify_verify_forget(known):
    assert json.loads(run("identify", "good.png", "--json").stdout) == {"person": None, "candidates": []}
    assert f"{AWKWARD_NAME} now has 5 references" in run("enrol", AWKWARD_NAME, *known).stdout
    found = json.loads(run("identify", "good.png", "--json").stdout)
    assert found["person"] == found["candidates"][0]["person"] == AWKWARD_NAME
    assert run("forget", AWKWARD_NAME, input="n\n").exit_code == 1
    assert run("verify", "good.png", "--person", AWKWARD_NAME).exit_code == 0
    assert run("forget", AWKWARD_NAME, "--yes").exit_code == 0
    assert run("verify", "good.png", "--person", AWKWARD_NAME).exit_code == 2


def test_import_reports_what_it_skipped(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"a/1.json": genuine("ink").data, "a/\x1b[2J.png": b""}).getvalue())
    result = run("import", tmp_path / "a.zip", "--name", "Mine")
    assert "1 writer, 1 genuine" in result.stdout
    assert "Skipped a/\\x1b[2J.png: the file is empty" in result.stderr
    assert run("import", tmp_path / "a.zip", "--name", "Mine").exit_code == 2
