"""What the shortlist costs on real scans: python -m benchmarks.scale.shortlist_real_scans

Every writer of the three sets is enrolled with 5 references, and the test writers are questioned.
"""

from typing import Any
from unittest.mock import patch

import siglib
from benchmarks.measuring import print_table
from siglib.detection.screening import cropped
from siglib.signature import Signature
from siglib.verification import gallery
from training.material.public_sets import REFERENCES, SCAN_SETS, open_set

QUESTIONED = (12, 20)  # which of a test writer's genuine signatures
LARGE_GALLERY = 50_000  # references


def main() -> None:
    people: dict[str, list[Signature]] = {}
    asked: list[tuple[str, Signature]] = []
    for public in SCAN_SETS:
        with open_set(public, [*public.training, *public.test]) as dataset:
            for writer in dataset.writers:
                own, name = dataset.of(writer, "genuine"), f"{public.name} {writer}"
                people[name] = [cropped(sample.load()) for sample in own[:REFERENCES]]
                if int(writer) in public.test:
                    asked += [(name, cropped(own[at % len(own)].load())) for at in QUESTIONED]
    references = REFERENCES * len(people)
    scaled = round(gallery.SHORTLIST * references / LARGE_GALLERY)
    ways: dict[str, dict[str, Any]] = {
        "Every reference": {"MAX_EXHAUSTIVE": references},
        f"The {gallery.SHORTLIST} nearest embeddings": {"SHORTLIST": gallery.SHORTLIST},
        f"The {scaled} nearest, the share that {gallery.SHORTLIST} are of {LARGE_GALLERY:,}": {"SHORTLIST": scaled},
    }
    tops = {}
    for way, changes in ways.items():
        with patch.multiple(gallery, **changes):
            tops[way] = [siglib.identify(one, people) for _, one in asked]
    pairs = {way: list(zip(found, tops["Every reference"], asked, strict=True)) for way, found in tops.items()}
    rows = [
        {
            "Matching": way,
            "Same top answer": sum(ours.candidates[0].person == full.candidates[0].person for ours, full, _ in own),
            "Ranked first": sum(ours.candidates[0].person == name for ours, _, (name, _) in own),
            "Named rightly": sum(ours.person == name for ours, _, (name, _) in own),
            "Named wrongly": sum(ours.person not in (name, None) for ours, _, (name, _) in own),
        }
        for way, own in pairs.items()
    ]
    print_table(f"{len(asked)} real scans among {len(people)} people", rows)


if __name__ == "__main__":
    main()
