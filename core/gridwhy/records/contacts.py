"""What protection did, from the status channels: pick-ups, trips, the breaker's position and reclosing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gridwhy.files.waveforms import Waveforms
from gridwhy.records.names import pattern, plain, words

KINDS = ("pickup", "trip", "closed", "open", "reclose")
_KEPT_UNCHANGED = ("trip", "closed", "open")  # that these never moved is worth knowing

_UNRELATED = pattern(
    r"block|<bl[kq]|<bloq|inhib|ready>|<rdy|<pronto|bereit|supervis|<tcs|<tcm|<coil>|enabl|<perm>|permiss|alarm|<t?led>"
    r"|lockout|<test>|<[rt]x|_[rt]x|receiv|<recv|<send>|carrier|trig>|trigger|trg|<osc>|record|<sync|swing|<spring>"
    r"|healthy|<sf6|pressure|reset|<rst>|<force|prepar|unlatch|motor.?start|restart|cold.?start|<harm>|harmonic|inrush"
    r"|<fuse|<vts>|<mcb>|<dpo>|dropout|discrep|isolator|disconn|<89|earth.?sw|<q[b1-9]>|<[xc]swi|<count(?:er)?>|service"
    r"|<mode>|<door>|<man>|manual|fail|<c?bf>|<50bf|<62bf|rbrf|<включение"
    r"|闭锁|收信|发信|收令|发令|录波|告警|异常|压板|刀闸|隔离|失灵|充电|压力|储能|断线|блок|готов|неиспр|уров|осц|автомат"
)
_RECLOSER = pattern(
    r"reclos|auto.?close|recl>|<a/?r>|<arc?\d|<79|rrec|<awe>|<we>|relig|reeng|recierre|reencl|richius|<spz|重合|再閉路|재폐로|апв"
)
_NOT_A_COMMAND = pattern(
    r"init|<rip>|progr|inpro|start|<on>|<off>|<lo>|79(?:lo|rs|cy|ri)|suc|incompl|<st>|<in>|вход|dead|shot|activ|trip|启动|пуск|ввод|вывод"
)
_BREAKER = pattern(
    r"<cb|break|<bkr|<brk|<52|<dj|disj|interr|<int>|<ls>|schalter|<q0|<qa\d|^qf|xcbr|pole|断路器|开关|遮断器|차단기|выкл"
)
_ELEMENT = r"<(?:21|32|46|49|50|51|59|64|67|87)"
# Each kind, whether it is the relay's own word for it or only one element's, and how it is written. The first fits.
_MEANINGS = [
    (kind, main, pattern(text))
    for kind, main, text in [
        ("closed", True, r"^52[abc]cl\d?$|<52.?a[abc123]?\d?>|合位|<hwj|<рпв>|<kqc>"),
        ("open", True, r"<52.?b[abc123]?\d?>|分位|跳位|<twj|<рпо>|<kqt>"),
        ("open", False, r"^3po$|^spo[abc]$|poles?.?dead"),
        (
            "reclose",
            True,
            r"^close(?:\d|3p|[abc])?$|^bk\dcl$|clos(?:e|ing).?(?:cmd|comm|order)|ein.?(?:kom|bef)|合闸出口|合闸动作",
        ),
        ("trip", True, r"open.?(?:cmd|comm|order)|aus.?(?:kom|bef)|ptrc\d*\W(?:tr|op)>"),
        ("closed", True, r"closed|clsd|posclose|<fech|cerrad|<ferme|chius|geschlossen|gesloten|zamkn|включен[оа]?>"),
        ("open", True, r"opened|posopen|<abert[oa]|abiert|ouvert>|<apert[oa]>|<offen|otwart|отключен[оа]?>"),
        (
            "pickup",
            True,
            r"pick(?:ed)?.?up|<pkp|<p/?u>|start|<str>|<stl[123]|<anr|arranq|partida|demarr|mise en route|avviam",
        ),
        ("pickup", True, r"pobudz|havaht|fault.?det|пуск|启动|起动|起動|기동"),
        (
            "trip",
            True,
            r"trip|<trp>|^tp[abc]\d?$|^3pt$|<tr(?:l[123])?>|ausl|<aus>|dispar|<decl|scatto|<deslig|abertura|apertura",
        ),
        ("trip", True, r"wylacz|laukais|utlos|跳|トリップ|트립|откл"),
        (
            "trip",
            False,
            rf"operat|<op>|<opr>|动作|出口|動作|동작|сраб|{_ELEMENT}[a-z]{{0,2}}\d?t\d?$|^z\d(?:[pg]?t)?$|<86>",
        ),
        (
            "pickup",
            False,
            r"^(?:50|51|67)(?:[pgnqabc]|s\d)?\d?p?$|^[zm]\d[pg]$|^87[lru]?[abcg]?$|<(?:21|67)[a-z]*_|<in?\x3e",
        ),
    ]
]
_OPEN, _CLOSED = pattern(r"<open>|<aus>|<off>|<откл>"), pattern(r"<close>|<ein>|<on>|<вкл>")
_COMMANDED = pattern(r"trip|跳闸|ausl|dispar|<decl")
_OPERAND_STATE = re.compile(r"\s+(?:[IV]?On|[IV]?(Off))$")  # GE's relays end an operand's name so
_POLES = [
    pattern(text)
    for text in (
        r"^(?:tp|spo|52a|87l|trip|close)([abc])\d?$|^52([abc])cl\d?$|^5[01]([abc])\d?$",
        r"(?:<ph(?:ase|s)?|<fase|<pole>|<pol>|ф[азы]*|φ)[ _.-]?([abcrst123])(?![a-z\d])|l([123])(?![a-z\d])",
        r"<([abcrst])[相跳]|跳([abc])>",
        r"(?:^|[\s_.-])([abc])(?:$|[\s_.-])|\s([rst])\s",
    )
]
_POLE_NAMES = dict(zip("abcrst123", "ABC" * 3, strict=True))
_SEVERAL_POLES = pattern(r"l123|l1.?l2|l2.?l3|<3.?p|<abc>|三")


@dataclass(frozen=True)
class Meaning:
    kind: str  # one of KINDS, or "breaker" for a position whose name doesn't say which way it reads
    pole: str = ""
    main: bool = True  # the relay's own signal, not one element's
    inverted: bool = False


@dataclass(frozen=True)
class Contact:
    row: int
    name: str
    kind: str  # one of KINDS
    pole: str  # A, B, C, or empty for all three
    initial: bool
    rises: tuple[float, ...]  # seconds from the first sample
    falls: tuple[float, ...]


@lru_cache(maxsize=16384)
def meaning(name: str) -> Meaning | None:
    """What a status channel's name says it is, if it is one of the kinds that tell a fault's story."""
    state = _OPERAND_STATE.search(name)
    text = plain(name).strip()
    if state and not (_BREAKER.search(text) and len(text.split()) == 2):  # but "CB On" is a position
        text = plain(name[: state.start()]).strip()
    else:
        state = None
    found = _kind(text)
    return None if found is None else Meaning(found[0], _pole(text), found[1], bool(state and state[1]))


def _kind(text: str) -> tuple[str, bool] | None:
    if _UNRELATED.search(text):
        return None
    if _RECLOSER.search(text):
        return None if _NOT_A_COMMAND.search(text) else ("reclose", True)
    found = next(((kind, main) for kind, main, written in _MEANINGS if written.search(text)), None)
    if (
        _BREAKER.search(text)
        and not _COMMANDED.search(text)
        and (found is None or text.endswith(("aus", plain("откл"))))
    ):
        return (
            ("open", True) if _OPEN.search(text) else ("closed", True) if _CLOSED.search(text) else ("breaker", False)
        )
    return found


def _pole(text: str) -> str:
    if _SEVERAL_POLES.search(text):
        return ""
    text = re.sub(r"52[ _.-][ab](?![a-z])", "", text)  # the contact's sense
    found = next((found for written in _POLES if (found := written.search(text))), None)
    return _POLE_NAMES[found[found.lastindex or 0]] if found else ""


@lru_cache(maxsize=256)
def _known(names: tuple[str, ...], bays: tuple[str, ...]) -> list[tuple[int, Meaning, int | None]]:
    """Each understood channel's row and meaning, and the bay that it names."""
    known = []
    for row, name in enumerate(names):
        owner = _owner(name, bays)
        bare = name if owner is None else name.replace(bays[owner], " ").strip()  # a bay may be called Test
        if found := meaning(bare) or meaning(name):
            known.append((row, found, owner))
    return known


def _owner(name: str, bays: Sequence[str]) -> int | None:
    text = " ".join(words(name))
    labels = [" ".join(words(bay)) for bay in bays]
    named = [
        place
        for place, label in enumerate(labels)
        if len(label) > 1 and re.search(rf"(?<![a-z\d]){re.escape(label)}(?![a-z\d])", text)
    ]
    return max(named, key=lambda place: len(labels[place]), default=None)


def contacts(record: Waveforms, bays: tuple[str, ...], loaded: Sequence[bool]) -> list[tuple[Contact, ...]]:
    """Each bay's contacts: those that name it, and for the kinds it then lacks, those that name no bay.

    `loaded` says which bays carry current at the start, and so have their breakers closed.
    """
    known = _known(record.status_names, bays)
    if not known:
        return [() for _ in loaded]
    status = record.status[[row for row, _, _ in known]]
    changes = (status.min(axis=1) != status.max(axis=1)).tolist()
    shared = []
    for place, carrying in enumerate(loaded):
        best: dict[str, tuple[tuple[bool, ...], list[Contact]]] = {}
        for (row, found, owner), changed in zip(known, changes, strict=True):
            if owner not in (place, None) or not (
                changed or (found.kind in _KEPT_UNCHANGED and found.main and (owner == place or len(bays) == 1))
            ):
                continue
            contact = _contact(record, row, found, carrying, changed)
            rank = (changed, owner == place, found.main)
            if contact.kind not in best or rank > best[contact.kind][0]:
                best[contact.kind] = rank, []
            if rank == best[contact.kind][0]:
                best[contact.kind][1].append(contact)
        for kind, other in (("closed", "open"), ("open", "closed")):
            if kind in best and other in best and best[other][0][0] and best[other][0][2] > best[kind][0][2]:
                del best[kind]  # a position that is only guessed at, beside a plain one
        shared.append(tuple(contact for kind in KINDS if kind in best for contact in best[kind][1]))
    return shared


def _contact(record: Waveforms, row: int, found: Meaning, carrying: bool, changed: bool) -> Contact:
    states = record.status[row]
    initial = bool(states[0]) != found.inverted
    edges = tuple(record.times[np.flatnonzero(states[1:] != states[:-1]) + 1].tolist()) if changed else ()
    kind = found.kind
    if kind == "breaker" or (kind in ("closed", "open") and carrying and changed):
        kind = "closed" if initial == carrying else "open"
    rises, falls = (edges[1::2], edges[::2]) if initial else (edges[::2], edges[1::2])
    return Contact(row, record.status_names[row], kind, found.pole, initial, rises, falls)
