"""Time a batch of 1,000 real scans, and a report: python -m benchmarks.batch"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import siglib
from benchmarks.public_sets import CEDAR, REFERENCES, open_set
from benchmarks.report import print_table
from benchmarks.speed import seconds, timed
from siglib.reading import Upload
from siglib.ui.printing.report import verdict_report
from siglib.workspace import Workspace
from siglib.workspace.export import as_csv

FILES = 1000


def main() -> None:
    with tempfile.TemporaryDirectory() as name, open_set(CEDAR, CEDAR.test) as cedar:
        folder, listed = Path(name), []
        workspace = Workspace(folder / "home")
        for writer, own in cedar.by_writer.items():
            uploads = [Upload.from_signature(one.load(), one.digest) for one in (*own["genuine"], *own["forged"])]
            workspace.people.enrol(writer, uploads[:REFERENCES])
            for upload in uploads[REFERENCES:][: FILES // len(CEDAR.test)]:
                (folder / upload.name).write_bytes(upload.data)
                listed.append({"file": upload.name, "person": writer})
        (folder / "list.csv").write_bytes(as_csv(listed))
        command = [sys.executable, "-m", "siglib", "batch", "list.csv", "--out", "out.json"]
        took = seconds(
            lambda: subprocess.run(command, cwd=folder, env=os.environ | {"SIGLIB_HOME": str(folder / "home")})
        )
        decisions = Counter(row["decision"] for row in json.loads((folder / "out.json").read_bytes()))
        assert decisions.total() == len(listed) == FILES
        assert not decisions["error"]

        verifier = siglib.Verifier(upload.signature for upload in uploads[:REFERENCES])

        def report(questioned: Upload) -> None:
            verdict = verifier.verify(questioned.signature)
            verdict_report(
                verdict, verifier.explain(questioned.signature, verdict), questioned, uploads[:REFERENCES], writer
            )

        rows = [
            ("siglib batch: 1,000 CEDAR scans against 25 people, kept in the history", f"{took:.0f} s", "60 s"),
            ("A check and its report", timed(report, uploads[-5:]), ""),
        ]
    print_table(
        "Batches and reports", [dict(zip(("", "Median (slowest)", "Target"), row, strict=True)) for row in rows]
    )


if __name__ == "__main__":
    main()
