"""Who is acting, and what their role lets them do. It is set once for each request, job and command."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from functools import cache

from gridwhy.errors import Code, GridwhyError


class Role(IntEnum):
    """Each may do all that those before it may."""

    VIEWER = 1  # looks and downloads, and changes nothing
    REVIEWER = 2  # does the engineering: imports, reviews, edits, trains and approves
    ADMINISTRATOR = 3  # manages people and the server, and erases

    def __str__(self) -> str:
        return self.name.lower()


class Known(StrEnum):
    """How gridwhy knows who someone is."""

    ACCOUNT = "account"
    TOKEN = "token"
    SYSTEM = "system"  # the operating system's user, who runs a command or a program
    UNVERIFIED = "unverified"  # nobody signs in, or all share one password
    AUTOMATIC = "automatic"  # no one: gridwhy did it by itself


def signed(name: str, known: Known) -> str:
    """A name as it is shown. Only an account's, and gridwhy's own, stand bare."""
    marks = {Known.TOKEN: " (token)", Known.SYSTEM: " (system user)", Known.UNVERIFIED: " (name not verified)"}
    return name + marks.get(known, "") if name else "someone not signed in"


@dataclass(frozen=True)
class Person:
    name: str
    role: Role
    known: Known

    @property
    def signed(self) -> str:
        return signed(self.name, self.known)

    @property
    def signed_in(self) -> bool:
        return self.known in (Known.ACCOUNT, Known.TOKEN)

    def signing(self, typed: str) -> "Person":
        """Who signs a review or an erasure. A typed name counts only where nobody is signed in."""
        return self if self.signed_in else Person(typed.strip(), self.role, Known.UNVERIFIED)

    def may(self, role: Role) -> bool:
        return self.role >= role

    def refusal(self, role: Role) -> str:
        return f"This needs the {role} role, and you have the {self.role} role. Ask an administrator."

    def require(self, role: Role) -> None:
        if not self.may(role):
            raise GridwhyError(self.refusal(role), Code.ROLE)


GRIDWHY = Person("gridwhy", Role.ADMINISTRATOR, Known.AUTOMATIC)
_ACTING: ContextVar[Person] = ContextVar("acting")


def actor() -> Person:
    """Unless another is acting, the operating system's user, who can change the workspace's files anyway."""
    return _ACTING.get(None) or _system_user()


@cache
def _system_user() -> Person:
    import psutil  # getpass would believe any name in the environment

    return Person(psutil.Process().username(), Role.ADMINISTRATOR, Known.SYSTEM)


@contextmanager
def acting(person: Person) -> Iterator[None]:
    """All that this thread does meanwhile is that person's doing."""
    before = _ACTING.set(person)
    try:
        yield
    finally:
        _ACTING.reset(before)
