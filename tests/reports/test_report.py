import pytest

import siglib
from siglib.detection.upload import Origin, Upload
from siglib.reports.history import kept_report
from siglib.reports.report import verdict_report
from tests.support.documents import text_of
from tests.support.samples import forged, genuine, references, signatures

NAMES = ["Zoë #panic() $x$ *b*", "Дмитрий", "王小明", "김민수", "さくら", "สมชาย", "कमल", "ሰላም"]


def report(questioned, known, person=None, facts=()):
    verifier = siglib.Verifier(signatures(known))
    verdict = verifier.verify(questioned.signature)
    return verdict, verdict_report(
        verdict, verifier.explain(questioned.signature, verdict), questioned, known, person, facts
    )


def test_a_report_holds_the_verdict_its_grounds_and_the_name_in_any_script():
    questioned = Upload("cut.png", forged("scan").data, Origin("deed.pdf", "ab" * 32, 3, (1, 2, 30, 40)))
    verdict, pdf = report(questioned, references("scan"), " / ".join([*NAMES, "שרה", "محمد"]))
    text = text_of(pdf)
    expected = ["No match", f"{verdict.score:+.2f}", verdict.model_version, "UTSig", "cannot prove", "ab" * 32]
    for words in (*expected, "deed.pdf, page 3, box 1,2,30,40", references("scan")[0].sha256, *NAMES):
        assert words in text
    for font in (b"NotoSansArabic", b"NotoSansHebrew", b"NotoSansDevanagari", b"WenQuanYi"):
        assert font in pdf


def test_a_report_stays_on_one_page_however_much_it_holds():
    known = [Upload("long name " * 25, genuine("ink", attempt % 8 + 1).data) for attempt in range(50)]
    text = text_of(report(forged("ink"), known, "x" * 100, [("Note", "word " * 5000)])[1])
    assert text.endswith(known[-1].sha256)


@pytest.mark.parametrize("task", ["verify", "identify"])
def test_a_check_in_the_history_has_a_report(workspace, task):
    person, questioned = workspace.people.enrol("Ada", references("ink")).person, genuine("ink")
    if task == "verify":
        verdict = siglib.Verifier(signatures(person.uploads()), strictness="strict").verify(questioned.signature)
        kept = workspace.keep_verdict(verdict, questioned, person.uploads(), person, "case 7")
    else:
        kept = workspace.keep_identification(workspace.identify(questioned, [person]), questioned, [person], "case 7")
    text = text_of(kept_report(workspace, *workspace.history.checks([kept])))
    for words in ("Ada", "case 7", questioned.sha256, "strict" if task == "verify" else "Strangers named"):
        assert words in text
