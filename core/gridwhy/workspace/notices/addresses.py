"""Addresses as Apprise takes them, and sending to one. Their secrets stay out of every message and log."""

import logging
import re
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from gridwhy.errors import GridwhyError

SECURITIES = {"starttls": "STARTTLS", "ssl": "TLS", "insecure": "None"}
_LONGEST_SENDING = 30  # s
_WITH_OPEN_HOSTS = ("json", "form", "xml")  # elsewhere, the host's place may hold a token
_MAILBOX = re.compile(r"[^@\s,;<>]+@[^@\s,;<>]+")
_SERVER = re.compile(r"(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?")
_SHORTEST_SECRET, _LONGEST_REASON = 4, 200


def mail_address(server: str, security: str, sender: str, to: str, user: str = "", password: str = "") -> str:
    if not _SERVER.fullmatch(server):
        raise GridwhyError("Give the mail server's name, and its port if need be: mail.example.org:587.")
    for mailbox in (sender, to):
        if not _MAILBOX.fullmatch(mailbox):
            raise GridwhyError(f"{mailbox[:80]!r} is not an e-mail address. Write it as name@example.org.")
    login = f"{quote(user, safe='')}:{quote(password, safe='')}@" if user else ""
    # Without `smtp`, a well-known domain would be swapped for its provider's server.
    settings = {"smtp": re.sub(r":\d+$", "", server), "mode": security, "from": sender, "to": to}
    return f"mailto{'s' * (security != 'insecure')}://{login}{server}?{urlencode(settings, quote_via=quote)}"


def checked(typed: str) -> tuple[str, str]:
    """The address to keep, and a name for it. A plain web address that no known service owns is sent JSON."""
    address = _with_safe_password(typed.strip())
    service = _service(address)
    if service is None and re.match("https?://", address):
        start, _, query = address.partition("?")
        passed_on = urlencode([(f"-{name}", value) for name, value in parse_qsl(query)], quote_via=quote)
        service = _service(address := start.replace("http", "json", 1) + f"?{passed_on}" * bool(passed_on))
    if service is None:
        raise GridwhyError(
            "That is no address that notices can go to. Give a webhook's https://… address, or one such as "
            "mailtos://user:password@mail.example.org?from=gridwhy@example.org&to=duty@example.org."
        )
    if address.lower().startswith("mailto"):
        if not service.targets:
            raise GridwhyError("The e-mail address names no one to write to. Add ?to=name@example.org.")
        return address, f"E-mail to {', '.join(mailbox for _, mailbox in service.targets)}"
    if address.lower().startswith(_WITH_OPEN_HOSTS):
        return address, f"Webhook at {service.host}" + f":{service.port}" * bool(service.port)
    return address, str(service.service_name)


def _with_safe_password(address: str) -> str:
    """A mark in a password would end it early, and the rest would be taken for the server: shown, and sent to."""
    head = re.split(r"\?[\w+:-]+=", address, maxsplit=1)[0]
    login = re.match(r"[^/]+//[^:/]*:(.*)@", head, re.DOTALL)
    if not (login and address.lower().startswith(("http", "mailto", *_WITH_OPEN_HOSTS))):
        return address
    if re.search("[/?#]", login[1]):
        raise GridwhyError(
            "It is not clear where the address's password ends. In a password, write %2F for /, %3F for ? and %23 "
            "for #. After the server's name, write %40 for @."
        )
    return address[: login.start(1)] + login[1].replace("@", "%40") + address[login.end(1) :]


def send(address: str, title: str, body: str) -> None:
    """As plain text. Raises a GridwhyError that says why, if it was not taken."""
    try:
        said = _refusals(address, title, body)
    except Exception as error:  # its text and its traceback may quote the address
        said = [f"{type(error).__name__}: {error}"]
    if said is not None:
        reasons = dict.fromkeys(_masked(_brief(one), address)[:_LONGEST_REASON].strip(" .") + "." for one in said)
        raise GridwhyError(" ".join(reasons) or "It was not taken.")


def _refusals(address: str, title: str, body: str) -> list[str] | None:
    """What Apprise has to say; None if the notice was taken."""
    notifier = load().Apprise(_service(address))
    with notifier.notify(body, title, body_format="text", timeout=_LONGEST_SENDING, log_level=logging.DEBUG) as result:
        if result:
            return None
        return [
            entry.message.removeprefix("Socket Exception: ")
            for entry in result.logs()
            if entry.level in ("WARNING", "ERROR") or entry.message.startswith("Socket Exception")
        ]


def _brief(said: str) -> str:
    """Of an error of the network, only its cause."""
    if status := re.search(r"error=(\d{3})\b", said):
        return f"It answered with HTTP status {status[1]}"
    cause = re.search(r"\[(?:Errno|WinError) -?\d+\] ([^'\")]+)|(\w+ timed out|certificate verify failed[^(]*)", said)
    return cause[1] or cause[2] if cause else said


def _masked(said: str, address: str) -> str:
    """Any part of the address may be a secret, but for the server's name."""
    open_host = address.lower().startswith(("mailto", *_WITH_OPEN_HOSTS))
    host = urlsplit(address).hostname if open_host and "[" not in address else ""
    parts = set(re.split(r"[/:@?#]|[?&]?[^/:@?&=]*=|&", address.partition("://")[2])) - {host}
    secrets = {spelt for part in parts for spelt in (part, unquote(part)) if len(spelt) >= _SHORTEST_SECRET}
    for secret in sorted(secrets, key=len, reverse=True):
        said = said.replace(secret, "…")
    return said


def _service(address: str) -> Any:
    apprise = load()
    asset = apprise.AppriseAsset(app_id="gridwhy", app_desc="gridwhy", app_url="", image_url_mask="", image_url_logo="")
    try:
        return apprise.Apprise.instantiate(address, asset)
    except ValueError:
        return None


def load() -> Any:
    """Apprise, which is slow to import."""
    import apprise

    for library in (apprise.logger, logging.getLogger("urllib3")):
        library.propagate = False  # they may quote the address
    apprise.logger.setLevel(logging.DEBUG)  # only there does it say why a server refused
    return apprise
