"""An upload is taken once, however often the browser or a page's runs bring it, and is known by its file."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from siglib.detection.upload import Upload
from siglib.ui.components.tray import Tray
from tests.support.documents import contract
from tests.support.samples import genuine, references


def test_an_upload_that_is_sent_again_is_not_taken_again():
    held, file = Tray(several=True), genuine("ink")
    for files, count in (({"a": file}, 1), ({"a": file}, 1), ({"a": file, "b": genuine("ink", 7)}, 2)):
        held.deliver(files)
        held.receive_arrived()
        assert len(held.uploads) == held.deliveries == count
    held.empty()
    held.deliver({"a": file})
    assert not held.arrived
    held.deliver({"c": file})
    assert held.arrived == [file]


def test_two_runs_of_a_page_take_what_arrived_once():
    held, both = Tray(several=True), Barrier(2)
    held.deliver({str(at): file for at, file in enumerate(references("scan"))})
    with ThreadPoolExecutor(2) as runs:
        list(runs.map(lambda _: (both.wait(), held.receive_arrived()), range(2)))
    assert len(held.uploads) == len(references("scan"))


def test_a_picked_signature_comes_with_the_others_of_its_file_but_not_with_itself_again():
    held = Tray(several=False)
    held.receive([Upload("deed.pdf", contract("PDF"))])
    (opened,) = held.documents
    first, second = opened.signatures
    marked = opened.document.marked(second.origin.page, second.origin.box)
    opened.signatures += [marked]
    held.close(opened)
    assert held.on_same_file(first) == held.on_same_file(marked) == [first, marked]
    assert held.on_same_file(second) == [first, second]
    assert held.on_same_file(loose := genuine("scan")) == [loose]
