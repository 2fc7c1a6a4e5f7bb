"""The people who may sign in, and their sessions. Nothing is cached, so a change holds at once in every process."""

import secrets
import threading
import time
import unicodedata
from dataclasses import dataclass, field

from gridwhy import limits
from gridwhy.errors import Code, GridwhyError
from gridwhy.files.text import storable
from gridwhy.workspace.people import GRIDWHY, Known, Person, Role, actor
from gridwhy.workspace.store import trail
from gridwhy.workspace.store.database import Database, digest, now
from gridwhy.workspace.store.guessing import Guesser, Guesses

SHORTEST_PASSWORD = 8
SESSION_DAYS = 14
_AT_ONCE = 2  # password hashes, each of which takes a core and 32 MB
_IN_NAMES = " .-_@'"


@dataclass(frozen=True)
class Account:
    key: str
    name: str
    role: Role
    hash: str = field(repr=False)
    created: str

    @property
    def person(self) -> Person:
        return Person(self.name, self.role, Known.ACCOUNT)


def name_key(name: str) -> str:
    """Names that differ only in their letter case or spacing are one."""
    return _tidy(name).casefold()


def new_name(name: str) -> str:
    """Of an account or a token. It has no brackets, so it can't pass for another kind of name."""
    limits.NAME.check(len(name := _tidy(name)), "The name")
    if not name:
        raise GridwhyError("It needs a name. Give it one.")
    if not all(unicodedata.category(sign)[0] in "LMN" or sign in _IN_NAMES for sign in name):
        raise GridwhyError(f"{name!r} can't be a name. Use letters, digits, spaces and {' '.join(_IN_NAMES[1:])} only.")
    if name_key(name) == GRIDWHY.name:
        raise GridwhyError("That name marks what gridwhy does by itself. Choose another.")
    return name


def secret_hash(secret: str) -> str:
    """For a session or a token, which is too long to guess and so needs no slow hash."""
    return digest(storable(secret).encode())


class Accounts:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._guesses, self._hashing = Guesses(), threading.Semaphore(_AT_ONCE)
        # Names that are no one's are counted and hashed apart, so that a flood of them is in no one's way.
        self._stray_guesses, self._stray_hashing = Guesses(), threading.Lock()

    def exist(self) -> bool:
        return bool(self._database.value("SELECT 1 FROM accounts LIMIT 1"))

    def all(self) -> list[Account]:
        return self._select("ORDER BY key")

    def find(self, name: str) -> Account | None:
        return next(iter(self._select("WHERE key = ?", name_key(name))), None)

    def get(self, name: str) -> Account:
        if account := self.find(name):
            return account
        raise GridwhyError(f"There is no account {name[:40]!r}. Choose one from the list.")

    def free_name(self, name: str) -> str:
        if taken := self.find(name):
            raise GridwhyError(f"There is an account {taken.name!r} already. Choose another name.")
        return new_name(name)

    def add(self, name: str, password: str, role: Role) -> Account:
        hashed = _hashed(password)
        with self._database.transaction(Role.ADMINISTRATOR) as connection:
            name = self.free_name(name)
            connection.execute(
                "INSERT INTO accounts VALUES (?, ?, ?, ?, ?)", (name_key(name), name, role, hashed, now())
            )
            trail.note(self._database, "Added an account", name, f"As {role}")
        return self.get(name)

    def set_role(self, name: str, role: Role, *, even_the_last: bool = False) -> None:
        with self._database.transaction(Role.ADMINISTRATOR) as connection:
            if (account := self.get(name)).role == role:
                return
            if not even_the_last:
                self._keep_an_administrator(account)
            connection.execute("UPDATE accounts SET role = ? WHERE key = ?", (role, account.key))
            trail.note(self._database, "Changed a role", account.name, f"From {account.role} to {role}")

    def set_password(self, name: str, password: str) -> None:
        """One's own or, for an administrator, anyone's. All the account's sessions end."""
        own, hashed = actor().known == Known.ACCOUNT and name_key(actor().name) == name_key(name), _hashed(password)
        with self._database.transaction(Role.VIEWER if own else Role.ADMINISTRATOR) as connection:
            account = self.get(name)
            connection.execute("UPDATE accounts SET hash = ? WHERE key = ?", (hashed, account.key))
            connection.execute("DELETE FROM sessions WHERE account = ?", (account.key,))
            trail.note(self._database, "Changed a password", account.name)

    def remove(self, name: str, *, even_the_last: bool = False) -> None:
        with self._database.transaction(Role.ADMINISTRATOR) as connection:
            account = self.get(name)
            if not even_the_last:
                self._keep_an_administrator(account)
            connection.execute("DELETE FROM sessions WHERE account = ?", (account.key,))
            connection.execute("DELETE FROM accounts WHERE key = ?", (account.key,))
            trail.note(self._database, "Removed an account", account.name)

    def verify(self, name: str, password: str, guesser: Guesser) -> Account:
        """The account, if that is its password. A name that is no one's is answered as a wrong password is."""
        from werkzeug.security import check_password_hash, generate_password_hash

        if account := self.find(name):
            self._guesses.check(account.hash, guesser)
            with self._hashing:
                self._guesses.check(account.hash, guesser)  # again, for guesses that were sent all at once
                if check_password_hash(account.hash, _normal(password)):
                    self._guesses.right(account.hash, guesser)
                    return account
                self._guesses.wrong(account.hash, guesser)
        else:
            self._stray_guesses.check(stray := secret_hash(name_key(name)), guesser)
            self._stray_guesses.wrong(stray, guesser)
            if self._stray_hashing.acquire(blocking=False):
                try:
                    generate_password_hash("only to take as long")
                finally:
                    self._stray_hashing.release()
        raise GridwhyError("The name or the password is wrong.", Code.SIGN_IN)

    def begin_session(self, account: Account) -> str:
        """Its secret. It opens nothing if the password has changed since it was verified."""
        secret = secrets.token_urlsafe()
        with self._database.transaction(Role.VIEWER) as connection:
            connection.execute("DELETE FROM sessions WHERE ends < ?", (time.time(),))
            connection.execute(
                "INSERT INTO sessions SELECT ?, key, ? FROM accounts WHERE key = ? AND hash = ?",
                (secret_hash(secret), time.time() + SESSION_DAYS * 24 * 3600, account.key, account.hash),
            )
        return secret

    def in_session(self, secret: str) -> Account | None:
        clause = "WHERE key = (SELECT account FROM sessions WHERE hash = ? AND ends > ?)"
        return next(iter(self._select(clause, secret_hash(secret), time.time())), None)

    def end_session(self, secret: str) -> None:
        with self._database.transaction(Role.VIEWER) as connection:
            connection.execute("DELETE FROM sessions WHERE hash = ?", (secret_hash(secret),))

    def end_all_sessions(self) -> None:
        with self._database.transaction(Role.ADMINISTRATOR) as connection:
            connection.execute("DELETE FROM sessions")

    def cookie_key(self) -> bytes:
        """Drawn on first use, since every new workspace is a copy of one database."""
        with self._database.transaction() as connection:
            first = "INSERT INTO cookie_key SELECT ? WHERE NOT EXISTS (SELECT 1 FROM cookie_key)"
            connection.execute(first, (secrets.token_bytes(),))
            return self._database.value("SELECT key FROM cookie_key")

    def _keep_an_administrator(self, account: Account) -> None:
        if self._select("WHERE role = ?", Role.ADMINISTRATOR) == [account]:
            raise GridwhyError(
                f"{account.name} is the last administrator. Make someone else one first.", Code.LAST_ADMINISTRATOR
            )

    def _select(self, clause: str, *values: str | float) -> list[Account]:
        rows = self._database.rows(f"SELECT * FROM accounts {clause}", values)
        return [Account(**{**row, "role": Role(row["role"])}) for row in rows]


def _hashed(password: str) -> str:
    from werkzeug.security import generate_password_hash

    limits.TEXT.check(len(password), "The password")
    if len(password.strip()) < SHORTEST_PASSWORD:
        raise GridwhyError(f"A password needs at least {SHORTEST_PASSWORD} characters. A few words make a good one.")
    return generate_password_hash(_normal(password))


def _normal(text: str) -> str:
    """Keyboards send "é" as one character or as two."""
    return unicodedata.normalize("NFKC", storable(text))


def _tidy(name: str) -> str:
    return " ".join(_normal(name).split())
