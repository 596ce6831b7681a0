"""Sort the signatures that are given for a person: which are copies, and which style each of the rest is of."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from statistics import mode

from siglib.detection.document import Document, confident
from siglib.detection.upload import Upload
from siglib.errors import InputError, blaming
from siglib.signature import Box
from siglib.verification.hands import largest_cluster
from siglib.verification.references import check_reference_count
from siglib.verification.verifier import Verifier

TOO_SIMPLE = "This mark is too simple to tell writers apart, so checks against it will be inconclusive."
STILL_MIXED = "Their references look like more than one person's, and give no match until that is sorted out."

SEVERAL_PEOPLE = "{} do not all look like one person's. Choose with --page and --box, or on the dashboard."


class MixedReferencesError(InputError):
    """Signatures that look like different people's were given as one person's, and none was stored."""

    def __init__(self, hands: Sequence[Sequence[Upload]]) -> None:
        self.hands = hands
        groups = " ".join(f"({number}) {', '.join(one.name for one in hand)}." for number, hand in enumerate(hands, 1))
        super().__init__(f"These look like {len(hands)} different people's, so nothing was enrolled: {groups}")


@dataclass(frozen=True)
class SortedReferences:
    """Positions count through the known references, then the given ones."""

    styles: dict[int, int]  # by position, of all that are to be stored
    doubts: list[str]
    disagreeing: list[int]


def sort_references(
    known: Sequence[Upload], known_styles: Sequence[int], given: Sequence[Upload], *, several_styles: bool
) -> SortedReferences:
    """A given signature takes the style of the known ones that it looks like. Only `several_styles` adds a style."""
    everything = [*known, *given]
    check_reference_count(len(everything))
    verifier = Verifier(upload.signature for upload in everything)
    styles, mixed = dict(enumerate(known_styles)), verifier.mixed()
    unused, taken = count(max(known_styles, default=-1) + 1), set[tuple[str, int]]()
    for hand in verifier.hands():
        kind, own = everything[hand[0]].signature.kind, [known_styles[at] for at in hand if at < len(known)]
        if not own and hand in mixed and not several_styles:
            raise MixedReferencesError([[everything[at] for at in one] for one in mixed])
        style = mode(own or [0])
        if several_styles and hand in mixed and (not own or (kind, style) in taken):
            styles |= dict.fromkeys(hand, next(unused))
        else:
            styles |= {at: style for at in hand if at >= len(known)}
            taken.add((kind, style))
    kept = sorted(styles)
    if any(styles.values()):
        verifier = Verifier((everything[at].signature for at in kept), styles=[styles[at] for at in kept])
    disagreeing = [kept[at] if any(styles.values()) else at for at in verifier.disagreeing()]
    doubts = [said for said, holds in ((TOO_SIMPLE, verifier.too_simple()), (STILL_MIXED, verifier.mixed())) if holds]
    return SortedReferences(styles, doubts, disagreeing)


def references_in(
    files: Sequence[Upload], page: int | None = None, box: Box | None = None
) -> tuple[list[Upload], list[Upload]]:
    """One person's signatures in `files`, and what was left out: doubtful boxes, and those plainly not theirs."""
    own: list[Upload] = []
    others: list[Upload] = []
    for file in files:
        candidates = Document(file).candidates(page, box)
        found = confident(candidates)
        with blaming(file.name):
            check_reference_count(len(own) + len(found))
            if not (agreeing := largest_cluster([upload.signature for upload in found])):
                raise InputError(SEVERAL_PEOPLE.format(f"its {len(found)} signatures"))
        for position, upload in enumerate(found):
            (own if position in agreeing else others).append(upload)
        others += [upload for upload in candidates if upload.doubtful]
    return own, others
