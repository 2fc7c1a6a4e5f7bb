"""The addresses at which the server is reached, and its shared password."""

import ipaddress
import re
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from gridwhy.errors import GridwhyError


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"
    public_urls: tuple[str, ...] = ()
    password: str = ""

    def __post_init__(self) -> None:
        for url in self.public_urls:
            if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", url):
                raise GridwhyError(f"{url!r} is not an address. Write it as https://example.org/gridwhy/.")
        if len({urlsplit(url).path.rstrip("/") for url in self.public_urls}) > 1:
            raise GridwhyError("The public addresses have different paths. Give them all the same one.")

    def check_guarded(self, accounts: bool) -> None:
        if self.beyond_loopback and not (self.password or accounts):
            raise GridwhyError(
                f"Serving on {self.beyond_loopback} needs a password. "
                "Add an account with `gridwhy users add NAME`, or set GRIDWHY_PASSWORD."
            )

    @property
    def beyond_loopback(self) -> str | None:
        """The first of its names that other machines can reach."""
        return next(
            (name or "every address" for name in (self.host, *self._public_names) if not _is_loopback(name)), None
        )

    @property
    def public_origins(self) -> set[str]:
        return {"{}://{}".format(*urlsplit(url.lower())[:2]) for url in self.public_urls}

    @property
    def prefix(self) -> str:
        return (urlsplit(self.public_urls[0]).path.rstrip("/") if self.public_urls else "") + "/"

    @property
    def _public_names(self) -> list[str]:
        return [urlsplit(url).hostname or "" for url in self.public_urls]

    @property
    def host_names(self) -> list[str]:
        own = [] if _is_loopback(self.host) else [socket.gethostname().lower(), *_own_addresses()]
        return ["localhost", "127.0.0.1", "::1", self.host.lower(), *own, *self._public_names]


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _own_addresses() -> list[str]:
    import psutil

    cards = psutil.net_if_addrs().values()
    return [item.address for card in cards for item in card if item.family in (socket.AF_INET, socket.AF_INET6)]
