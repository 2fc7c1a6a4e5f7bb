"""Finding text in the store: every word, in any order, whatever its letter case or accents."""

import unicodedata

_MOST_WORDS = 12


def searchable(*parts: str) -> str:
    """The form in which text is stored for searching, and searched for."""
    text = " ".join(parts).casefold()
    if text.isascii():
        return text
    return "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))


def words(text: str) -> list[str]:
    """Words past the dozenth are searched for together, as they were typed."""
    return searchable(text).strip().split(maxsplit=_MOST_WORDS - 1)
