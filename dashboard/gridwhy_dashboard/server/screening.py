"""Refuses a large request on its headers. By itself, waitress writes the whole body to disk before the app sees it."""

import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.task import WSGITask

from gridwhy_dashboard.server.security import SMALL_BYTES

Screen = Callable[[dict[str, Any]], bool]  # whether the app would let in the request with that WSGI environment


def screened(admits: Screen) -> type[HTTPChannel]:
    """The class of a server's connections."""

    class Channel(HTTPChannel):
        unread = 0  # the most that is still to be thrown away, once a request has been refused
        answered = False
        will_close: bool

        def parser_class(self, adjustments: Any) -> HTTPRequestParser:
            return _Parser(adjustments, self, admits)

        def received(self, data: bytes) -> bool:
            if not self.unread:
                return super().received(data)
            self.unread = max(self.unread - len(data), 1)
            self.will_close = self.will_close or self.unread == 1
            return False

        def handle_close(self) -> None:
            """Closing on a client that is still sending would lose it the answer, so it is heard out first."""
            if self.unread and self.will_close and not self.answered:
                self.answered, self.will_close = True, False
                with suppress(OSError):
                    return self.socket.shutdown(socket.SHUT_WR)
            super().handle_close()

    return Channel


class _Parser(HTTPRequestParser):
    completed: bool

    def __init__(self, adjustments: Any, channel: Any, admits: Screen) -> None:
        super().__init__(adjustments)
        self._channel, self._admits, self._screened = channel, admits, False

    def received(self, data: bytes) -> int:
        """A refused request goes on to the app without its body, to be answered as any other is."""
        taken = super().received(data)
        # waitress would refuse this one itself, in plain text that names no remedy.
        too_long = self.content_length >= self.adj.max_request_body_size
        if (
            self._screened
            or (self.completed and not too_long)
            or max(self.content_length, self.body_bytes_received) <= SMALL_BYTES
        ):
            return taken
        self._screened = True
        self.headers.setdefault("CONTENT_LENGTH", str(self.adj.max_request_body_size))  # in chunks, it may be so long
        if not too_long and self._admits(WSGITask(self._channel, self).get_environment()):
            return taken
        self.close()
        self.body_rcv, self.error, self.completed, self.expect_continue = None, None, True, False
        self.headers["CONNECTION"], self._channel.unread = "close", self.adj.max_request_body_size
        return len(data)
