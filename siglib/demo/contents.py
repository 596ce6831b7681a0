"""What a demo starts with. All of it is synthetic, and made by the same code as a user's own."""

from dataclasses import dataclass, field

from siglib.dataset import Dataset, Label
from siglib.methods import method_named
from siglib.methods.base import DEMO_PRESET, Method, NetworkSettings, Settings
from siglib.methods.running import plan
from siglib.synthetic import DEMO_NAMES, demo_dataset
from siglib.ui.examples import DEMO_PEOPLE, demo_upload, enrol_demo_people
from siglib.verification.verifier import Verifier
from siglib.workspace import Workspace
from siglib.workspace.runs import Run

NOTE = "An example of the demo"


@dataclass(frozen=True)
class DemoJob:
    method_name: str
    preset: str = "default"
    sweep: dict[str, list[object]] = field(default_factory=dict)

    @property
    def method(self) -> Method:
        return method_named(self.method_name)

    @property
    def dataset(self) -> Dataset:
        return demo_dataset(self.method.kind)

    @property
    def needs_torch(self) -> bool:
        return issubclass(self.method.settings, NetworkSettings)

    def planned(self) -> list[Settings]:
        return plan(self.method, self.dataset, {}, self.sweep, self.preset)

    def is_among(self, runs: list[Run]) -> bool:
        ours = (self.method_name, DEMO_NAMES[self.method.kind], "done")
        done = [run.settings for run in runs if (run.method, run.dataset, run.status) == ours]
        return all(settings.model_dump() in done for settings in self.planned())


JOBS = (  # the tour's three papers come first
    DemoJob("hierarchy", "paper", {"clusters": [7, 5, 3, 1]}),
    DemoJob("ga-svm", "paper"),
    DemoJob("singan", DEMO_PRESET),
    DemoJob("ink-matcher", DEMO_PRESET),
    DemoJob("scan-matcher", DEMO_PRESET),
    DemoJob("signet", DEMO_PRESET),
    DemoJob("hierarchy"),
    DemoJob("ga-svm"),
)


def add_people_and_checks(workspace: Workspace) -> None:
    enrol_demo_people(workspace)
    people = workspace.people.all()
    labels: tuple[Label, ...] = ("genuine", "forged")
    one_of_each_kind = {kind: writer for writer, kind in DEMO_PEOPLE.items()}
    for kind, writer in one_of_each_kind.items():
        person = workspace.people.named(f"Synthetic {writer}")
        references = person.uploads()
        verifier = Verifier(upload.signature for upload in references)
        for label in labels:
            questioned = demo_upload(kind, writer, label, 7)
            workspace.keep_verdict(verifier.verify(questioned.signature), questioned, references, person, NOTE)
        unknown = demo_upload(kind, writer, "genuine", 8)
        workspace.keep_identification(workspace.identify(unknown, people), unknown, people, NOTE)
