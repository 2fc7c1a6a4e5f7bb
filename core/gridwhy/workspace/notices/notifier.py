"""Sends the notices while the server runs. Each destination has a thread, so that a silent one holds up no other."""

import threading
from contextlib import suppress

from filelock import FileLock, Timeout

from gridwhy.errors import GridwhyError
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.background import Background
from gridwhy.workspace.notices import addresses
from gridwhy.workspace.notices.destinations import Destinations
from gridwhy.workspace.notices.outbox import Outbox
from gridwhy.workspace.notices.telling import weigh_news
from gridwhy.workspace.people import GRIDWHY, acting


class Notifier(Background):
    subject, pause = "notices", 0.2

    def __init__(self, workspace: Workspace, site: str) -> None:
        super().__init__()
        self._workspace, self._site = workspace, site
        self._senders: dict[int, threading.Thread] = {}
        self._turn = FileLock(workspace.path / "locks" / "notifier.lock", thread_local=False)

    def step(self) -> None:
        if not (destinations := Destinations(self._workspace.database).all()):
            return
        if not self._turn.is_locked:
            try:
                self._turn.acquire(blocking=False)
            except Timeout:  # another server of this workspace sends them
                return
            addresses.load()
        weigh_news(self._workspace)
        for destination in destinations:
            outbox, sender = Outbox(self._workspace.database, destination), self._senders.get(destination.id)
            outbox.sum_up()
            if not (sender and sender.is_alive()) and outbox.is_due():
                self._senders[destination.id] = sender = threading.Thread(
                    target=self._send, args=(outbox,), daemon=True
                )
                sender.start()

    def finish(self) -> None:
        """A notice that is on its way is seen through, so that it is not sent again."""
        for sender in self._senders.values():
            sender.join()
        self._turn.release()

    @acting(GRIDWHY)
    def _send(self, outbox: Outbox) -> None:
        with suppress(GridwhyError):  # a full disk; the notice stays in the outbox
            while not self._stopping.is_set() and outbox.send_next(self._site):
                pass
