"""Calls from a worker to the job that sent it a task. They go through the scheduler, so the job opens no port."""

import pickle
import threading
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from distributed import Client, Queue, Scheduler, get_client

POLL_SECONDS = 1


class JobGone(BaseException):
    """It was cancelled or killed, so its tasks can stop. Like Ctrl+C, that is no failure of theirs."""


@dataclass(frozen=True)
class Link:
    requests: str  # a queue's name
    job: str  # its client's id

    def call(self, name: str, *arguments: object) -> Any:
        client = get_client()
        with closing(Queue(client=client)) as replies, closing(Queue(self.requests, client)) as requests:
            requests.put(pickle.dumps((replies.name, name, arguments)))
            while True:
                try:
                    answer = pickle.loads(replies.get(timeout=POLL_SECONDS))
                    break
                except TimeoutError:
                    if not client.run_on_scheduler(_is_connected, self.job):
                        raise JobGone from None
        if isinstance(answer, Exception):
            raise answer
        return answer


@contextmanager
def answering(client: Client, services: object) -> Iterator[Link]:
    """Meanwhile a thread answers each call with the method of `services` that has its name."""
    stopping = threading.Event()

    def answer(request: bytes) -> None:
        reply_to, name, arguments = pickle.loads(request)
        try:
            reply = getattr(services, name)(*arguments)
        except Exception as error:
            reply = error
        with closing(Queue(reply_to, client)) as replies:
            replies.put(pickle.dumps(reply))

    def serve() -> None:
        with suppress(OSError):  # the scheduler is gone, which the job notices too
            while not stopping.is_set():
                with suppress(TimeoutError):
                    answer(requests.get(timeout=POLL_SECONDS / 5))

    with closing(Queue(f"siglib-{uuid.uuid4().hex}", client)) as requests:
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        try:
            yield Link(requests.name, client.id)
        finally:
            stopping.set()
            thread.join()


def _is_connected(client_id: str, dask_scheduler: Scheduler) -> bool:
    return client_id in dask_scheduler.clients
