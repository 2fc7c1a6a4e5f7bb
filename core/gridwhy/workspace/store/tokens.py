"""Tokens, with which programs use the server. Each has a name and a role, and only its hash is kept."""

import secrets
from dataclasses import dataclass

from gridwhy.errors import GridwhyError
from gridwhy.words import listed
from gridwhy.workspace.people import Known, Person, Role, actor, signed
from gridwhy.workspace.store import trail
from gridwhy.workspace.store.accounts import Account, name_key, new_name, secret_hash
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

    def made_by(self, account: Account) -> list[Token]:
        """Not those of an earlier account of the same name."""
        return self._select("WHERE maker = ? AND created >= ? ORDER BY key", account.name, account.created)

    def orphans(self) -> list[Token]:
        """Those made by an account that has since been removed. Only an account's name has no brackets."""
        gone = "NOT EXISTS (SELECT 1 FROM accounts a WHERE a.name = maker AND a.created <= tokens.created)"
        return self._select(f"WHERE NOT instr(maker, '(') AND maker != ? AND {gone}", signed("", Known.UNVERIFIED))

    def warning(self, account: Account) -> str:
        """For whoever removes or demotes an account, since its owner may have kept a copy."""
        if not (made := [f"{token.name} ({token.role})" for token in self.made_by(account)]):
            return ""
        return f" Tokens that {account.name} made work until they are revoked: {listed(made)}."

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
