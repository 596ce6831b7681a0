"""Signatures of invented writers, for demonstrations and examples. They say nothing about accuracy on real ones."""

from functools import cache, partial

from siglib.dataset import Dataset, Label, Sample
from siglib.signature import Kind, Signature
from siglib.synthetic.signing import on_paper, sign

__all__ = ["demo_dataset", "demo_signature", "on_paper", "sign"]


DEMO_NAMES: dict[Kind, str] = {"ink": "Demo ink (synthetic)", "scan": "Demo scans (synthetic)"}
DEMO_DIGEST = "demo-1-"  # how each signature's digest starts
WRITERS = 20
SIGNATURES: dict[Label, int] = {"genuine": 20, "forged": 10}


def demo_signature(kind: Kind, writer: int, label: Label, attempt: int) -> Signature:
    ink = sign(writer, attempt, forged=label == "forged")
    return ink if kind == "ink" else on_paper(ink, seed=writer * 1000 + attempt)  # the paper knows nothing of the label


@cache
def demo_dataset(kind: Kind) -> Dataset:
    """The same writers as ink and as scans."""
    samples = tuple(
        Sample(
            writer=f"Synthetic {writer}",
            label=label,
            name=f"synthetic-{writer}-{label}-{attempt}",
            kind=kind,
            digest=f"{DEMO_DIGEST}{kind}-{writer}-{label}-{attempt}",  # the recipe stands for what it makes
            load=partial(demo_signature, kind, writer, label, attempt),
        )
        for writer in range(1, WRITERS + 1)
        for label, count in SIGNATURES.items()
        for attempt in range(1, count + 1)
    )
    return Dataset(DEMO_NAMES[kind], samples, synthetic=True)
