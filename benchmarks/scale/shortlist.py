"""What the shortlist costs among 50,000 invented scans: python -m benchmarks.scale.shortlist [--people N]

Matching each question with every reference is 35 million comparisons, so it takes a GPU. Nothing is stored.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import torch
from joblib import Parallel, delayed

from benchmarks.measuring import percent, print_table
from benchmarks.scale.workspaces import SEED, invented
from siglib.nn.hardware import find_hardware
from siglib.nn.torch_layers import TorchLayers
from siglib.scan.network import Keypoints, learnt_costs
from siglib.signature import Floats, Integers
from siglib.verification.embeddings import embed
from siglib.verification.gallery import CANDIDATES, SHORTLIST, Gallery, Uncached
from siglib.verification.identification import ranked_by_built_in
from siglib.verification.matchers import built_in_weights, template_of
from siglib.verification.thresholds import NAMING_MARGINS, naming_threshold
from training.material.public_sets import REFERENCES

QUESTIONS, IMPOSTORS = 400, 300
AT_ONCE = 2000  # pairs
Scan = tuple[int, int]  # writer, attempt


def prepared(scan: Scan) -> tuple[Floats, ...]:
    template = template_of(invented("scan", *scan).signature)
    return embed(template.outline), *vars(template.keypoints).values()


def stacked(scans: list[Scan], device: torch.device) -> tuple[torch.Tensor, Keypoints]:
    parts = zip(*Parallel(-1)(map(delayed(prepared), scans)), strict=True)
    embeddings, *described = (torch.tensor(np.concatenate(part), device=device).float() for part in parts)
    return embeddings, Keypoints(*described)


@torch.no_grad()
def distances(asked: Keypoints, known: Keypoints, device: torch.device) -> Iterator[Floats]:
    """From each question to every reference."""
    on = TorchLayers(device, built_in_weights("scan"))
    batches = [
        known.rows(on, rows) for rows in torch.split(torch.arange(len(known.descriptors), device=device), AT_ONCE)
    ]
    for row in range(len(asked.descriptors)):
        same = asked.rows(on, torch.full((AT_ONCE,), row, device=device))
        costs = (
            learnt_costs(on, same.rows(on, torch.arange(len(one.descriptors), device=device)), one) for one in batches
        )
        yield torch.cat(list(costs)).cpu().numpy()


def shortlist(references: Integers, costs: Floats) -> list[int]:
    return list(dict.fromkeys((references[costs[references].argsort()] // REFERENCES).tolist()))[:CANDIDATES]


def best_of_each(scan: Scan, shortlists: list[list[int]]) -> list[tuple[float, int]]:
    """The top score and its writer, as `identify` gives them."""
    writers = {writer for one in shortlists for writer in one}
    people = {str(one): [invented("scan", one, n + 1).signature for n in range(REFERENCES)] for one in writers}
    ranked = ranked_by_built_in(invented("scan", *scan).signature, Gallery(people, Uncached()), list(people))
    return [next((one.score, int(one.person)) for one in ranked if int(one.person) in listed) for listed in shortlists]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=10_000)
    people, hardware = parser.parse_args().people, find_hardware("auto")
    device = torch.device(hardware.kind)
    writers = np.random.default_rng(SEED).choice(people, min(QUESTIONS, people), replace=False).tolist()
    scans = [(writer, REFERENCES + 1) for writer in (*writers, *range(people, people + min(IMPOSTORS, people)))]
    our_embeddings, asked = stacked(scans, device)
    their_embeddings, known = stacked([(writer, n + 1) for writer in range(people) for n in range(REFERENCES)], device)

    orders = torch.cdist(our_embeddings, their_embeddings).argsort().cpu().numpy()
    ways = {"Every reference": None, f"The {SHORTLIST} nearest embeddings": SHORTLIST}
    shortlists = [
        [shortlist(order[:length], costs) for length in ways.values()]
        for order, costs in zip(orders, distances(asked, known, device), strict=True)
    ]
    tops = np.array(Parallel(-1)(map(delayed(best_of_each), scans, shortlists)))
    named = tops[..., 0] >= naming_threshold(people) + NAMING_MARGINS["scan"]
    first = tops[: len(writers), :, 1]
    rows = [
        {
            "Matching": way,
            "Same top answer": f"{(first[:, at] == first[:, 0]).sum()} of {len(writers)}",
            "Ranked first, %": percent((first[:, at] == writers).mean()),
            "Named rightly, %": percent(((first[:, at] == writers) & named[: len(writers), at]).mean()),
            "Strangers named": f"{named[len(writers) :, at].sum()} of {len(scans) - len(writers)}",
        }
        for at, way in enumerate(ways)
    ]
    print_table(f"{people:,} invented people's scans, {hardware.name}", rows)
    places = [
        np.flatnonzero(order // REFERENCES == writer)[0] + 1 for order, writer in zip(orders, writers, strict=False)
    ]
    print("The last places of a writer's own nearest embedding:", *sorted(places)[-10:])
    print("The impostors' highest scores:", *np.sort(tops[len(writers) :, 1, 0])[-10:].round(2))


if __name__ == "__main__":
    main()
