"""The context that a job gives its runs."""

import base64
import os
import time
from pathlib import Path

from siglib.io.images.raster import encode_png
from siglib.methods.context import RunContext
from siglib.signature import Pixels, Scan
from siglib.workspace.live import Live, living_process, read_live

AT_ONCE = max(1, (os.cpu_count() or 1) - 1)
REPORT_SECONDS = 0.2
MAX_PICTURES, MAX_POINTS = 12, 600


class JobContext(RunContext):
    """Reports to the job's live file, and stands aside while other jobs have precedence."""

    def __init__(self, path: Path, live: Live, cache: Path, checkpoints: Path | None = None) -> None:
        super().__init__(cache, checkpoints)
        self.path, self.live = path, live
        self._reported = time.monotonic()

    def clock(self) -> float:
        return self.live.worked + time.monotonic() - self._reported

    def progress(self, share: float, doing: str) -> None:
        self.live.share, self.live.doing = share, doing
        if time.monotonic() - self._reported >= REPORT_SECONDS:
            self.report()
            self.wait_turn()

    def curve(self, name: str, x: float, **values: float) -> None:
        points = self.live.curves.setdefault(name, [])
        if points and x < points[-1]["x"]:
            points.clear()
        elif len(points) >= MAX_POINTS:
            del points[1::2]
        points.append({key: float(value) for key, value in {"x": x, **values}.items()})

    def picture(self, caption: str, pixels: Pixels) -> None:
        self.live.pictures[caption] = base64.b64encode(encode_png(Scan(pixels))).decode()
        self.live.pictures = dict(list(self.live.pictures.items())[-MAX_PICTURES:])

    def report(self) -> None:
        self.live.worked, self._reported = self.clock(), time.monotonic()
        self.live.save(self.path)

    def wait_turn(self) -> None:
        while self.live.threads and self._threads_ahead() >= AT_ONCE:
            self.live.waiting = True
            self.live.save(self.path)
            time.sleep(REPORT_SECONDS)
            self._reported = time.monotonic()
        self.live.waiting = False

    def _threads_ahead(self) -> int:
        others = filter(None, map(read_live, self.path.parent.glob("*.json")))
        ahead = (other for other in others if other.pid != self.live.pid and other.precedence < self.live.precedence)
        return sum(other.threads for other in ahead if living_process(other.pid, other.process_started))
