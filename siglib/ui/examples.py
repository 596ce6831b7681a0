"""One-click examples. They are synthetic, and go through the same code as any upload."""

from dataclasses import dataclass
from functools import cache

from siglib.dataset import Label
from siglib.detection.upload import Upload
from siglib.signature import Kind
from siglib.synthetic import demo_signature
from siglib.workspace import Workspace

REFERENCES = range(1, 6)
DEMO_PEOPLE: dict[int, Kind] = {5: "scan", 8: "scan", 10: "scan", 13: "ink", 16: "ink", 19: "ink"}


@dataclass(frozen=True)
class Example:
    kind: Kind
    writer: int
    label: Label
    attempt: int

    @property
    def questioned(self) -> Upload:
        return demo_upload(self.kind, self.writer, self.label, self.attempt)

    @property
    def references(self) -> list[Upload]:
        return [demo_upload(self.kind, self.writer, "genuine", attempt) for attempt in REFERENCES]


EXAMPLES = {
    "Genuine scan": Example("scan", 5, "genuine", 6),
    "Forged scan": Example("scan", 5, "forged", 2),
    "Genuine drawing": Example("ink", 16, "genuine", 6),
    "Forged drawing": Example("ink", 16, "forged", 1),
    "Copy": Example("scan", 5, "genuine", 2),
}


@cache
def demo_upload(kind: Kind, writer: int, label: Label, attempt: int) -> Upload:
    return Upload.from_signature(demo_signature(kind, writer, label, attempt), f"synthetic-{writer}-{label}-{attempt}")


def enrol_demo_people(workspace: Workspace) -> None:
    for writer, kind in DEMO_PEOPLE.items():
        workspace.people.enrol(f"Synthetic {writer}", Example(kind, writer, "genuine", 1).references)
