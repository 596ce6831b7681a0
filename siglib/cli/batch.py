"""The command that checks many files."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from siglib.cli.options import HowStrict, Keep, Model, Note
from siglib.cli.output import BAD_INPUT, NOT_ALL_MATCH, AsJson, exit_on_bad_input, progress_bar, say
from siglib.core.rows import Row
from siglib.core.wording import counted
from siglib.errors import InputError
from siglib.io.decoding import read_bytes
from siglib.io.lists import is_results
from siglib.workspace import Workspace
from siglib.workspace.batch import NOBODY_CLAIMED, Batch, Outcome, co_signed, doubtful_first, file_decision
from siglib.workspace.claims import open_claims
from siglib.workspace.export import as_csv, as_excel, as_json
from siglib.workspace.signers import DOUBTFUL_FIRST, ERROR

WRITERS: dict[str, Callable[[Sequence[Row]], bytes]] = {".csv": as_csv, ".xlsx": as_excel, ".json": as_json}


@exit_on_bad_input()
def batch(
    source: Annotated[Path, typer.Argument(metavar="LIST", help="A CSV or Excel list, a folder or a zip.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to save the table: .csv, .xlsx, .json.")
    ] = None,
    person: Annotated[str | None, typer.Option(metavar="NAME", help="Whose they are, where no list says.")] = None,
    identify: Annotated[
        bool, typer.Option("--identify", help="Find whose they are, whatever the folders say.")
    ] = False,
    model: Model = None,
    strictness: HowStrict = "balanced",
    keep: Keep = True,
    note: Note = "",
    json_wanted: AsJson = False,
) -> None:
    """Check many files against the people they claim. Exits 0 if each counts as a match, 2 if any is bad, else 1."""
    if identify and person:
        raise InputError("Give either --person NAME or --identify.")
    if out:
        _check_target(out)
    workspace, files = Workspace(), []
    if not (people := workspace.people.all()):
        raise InputError("Nobody is enrolled. Enrol the people first, with siglib enrol.")
    checker = Batch(workspace, people, workspace.runs.model(model, "verify") if model else None, strictness)
    claimed = workspace.people.named(person) if person else None
    with open_claims(source, people, claimed, identify=identify, out=out) as claims, progress_bar() as show:
        for checked in checker.run(claims, keep=keep, note=note):
            files.append([outcome for outcome, _ in checked])
            show(len(files) / len(claims), "Checking")
    outcomes, decisions = doubtful_first(files), Counter(map(file_decision, files))
    rows = [outcome.row for outcome in outcomes]
    if json_wanted:
        typer.echo(as_json(rows))
    for outcome in outcomes:
        if outcome.decision == ERROR or not (json_wanted or out):
            say(_line(outcome), err=outcome.decision == ERROR)
    tally = ", ".join(f"{decisions[one]:,} {one}" for one in DOUBTFUL_FIRST if decisions[one])
    say(f"{counted(len(files), 'file')}: {tally}.", err=True)
    if said := co_signed(files):
        say(said, err=True)
    if not identify and any(not (claim.person or claim.problem) for claim in claims):
        say(NOBODY_CLAIMED, err=True)
    if out:
        try:
            out.write_bytes(WRITERS[out.suffix.lower()](rows))
        except OSError as error:
            raise InputError(f"{out} cannot be written ({error.strerror}).") from error
    raise typer.Exit(BAD_INPUT if decisions[ERROR] else NOT_ALL_MATCH * (decisions["match"] < len(files)))


def _check_target(out: Path) -> None:
    """Before the work, not after it."""
    if out.suffix.lower() not in WRITERS:
        raise InputError(f"--out takes a name that ends in {', '.join(WRITERS)}.")
    if out.is_dir() or not os.access(out if out.exists() else out.parent, os.W_OK):
        raise InputError(f"{out} cannot be written. Does its folder exist?")
    if out.is_file() and out.stat().st_size and not is_results(read_bytes(out)):
        raise InputError(f"--out would replace {out.name}, which is not a batch's results. Choose another name.")


def _line(outcome: Outcome) -> str:
    place = f", page {outcome.origin.page}, box {','.join(map(str, outcome.origin.box))}" if outcome.origin else ""
    verdict, start = outcome.verdict, f"{outcome.claim.file}{place}"
    if not (verdict and outcome.person):
        return f"{start}: {outcome.remark}"
    if outcome.co_signer:
        return f"{start}: not {outcome.person.name}'s ({verdict.score:+.2f}). {outcome.remark}"
    line = f"{start}: {outcome.decision} for {outcome.person.name} ({verdict.score:+.2f})"
    return f"{line}. {outcome.remark}" if verdict.beside_a_match or verdict.seen_on else line
