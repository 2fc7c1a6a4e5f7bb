"""Tokens, with which programs use the server. Each has a name and a role, and only its hash is kept."""

import secrets
from dataclasses import dataclass

from gridwhy.errors import GridwhyError
from gridwhy.workspace.people import Known, Person, Role, actor
from gridwhy.workspace.store import trail
from gridwhy.workspace.store.accounts import name_key, new_name, secret_hash
from gridwhy.workspace.store.database import Database, now


@dataclass(frozen=True)
class Token:
    name: str
    role: Role
    created: str
    maker: str


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Token]:
        return self._select("ORDER BY key")

    def add(self, name: str, role: Role) -> str:
        """The token itself, which can't be had again."""
        name, secret = new_name(name), f"gridwhy_{secrets.token_urlsafe()}"
        with self._database.transaction(Role.ADMINISTRATOR) as connection:
            if self._select("WHERE key = ?", name_key(name)):
                raise GridwhyError(f"There is a token {name!r} already. Choose another name, or revoke that one.")
            row = (name_key(name), name, role, secret_hash(secret), now(), actor().signed)
            connection.execute("INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?)", row)
            trail.note(self._database, "Made a token", name, f"As {role}")
        return secret

    def revoke(self, name: str) -> None:
        with self._database.transaction(Role.ADMINISTRATOR) as connection:
            if not (found := self._select("WHERE key = ?", name_key(name))):
                raise GridwhyError(f"There is no token {name[:40]!r}. Choose one from the list.")
            connection.execute("DELETE FROM tokens WHERE key = ?", (name_key(name),))
            trail.note(self._database, "Revoked a token", found[0].name)

    def bearer(self, secret: str) -> Person | None:
        found = self._select("WHERE hash = ?", secret_hash(secret))
        return Person(found[0].name, found[0].role, Known.TOKEN) if found else None

    def _select(self, clause: str, *values: str) -> list[Token]:
        rows = self._database.rows(f"SELECT name, role, created, maker FROM tokens {clause}", values)
        return [Token(name, Role(role), created, maker) for name, role, created, maker in rows]
