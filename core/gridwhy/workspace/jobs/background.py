"""A duty of the server that a thread of its own does again and again."""

import logging
import threading
from typing import Self

from gridwhy.errors import readable
from gridwhy.workspace.people import GRIDWHY, acting

_AFTER_AN_ERROR = 10.0  # s


class Background:
    """Works inside `with`. An error is logged, and the duty goes on."""

    subject: str  # for the log
    pause: float  # seconds between steps

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._work, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        self.finish()

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    def step(self) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        raise NotImplementedError

    @acting(GRIDWHY)
    def _work(self) -> None:
        while not self._stopping.is_set():
            try:
                self.step()
            except Exception as error:
                logging.getLogger("gridwhy").warning("Trouble with %s: %s", self.subject, readable(error))
                self._stopping.wait(_AFTER_AN_ERROR)
            self._stopping.wait(self.pause)
