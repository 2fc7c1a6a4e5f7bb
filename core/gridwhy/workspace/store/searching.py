"""Finding text in the store: every word, in any order, whatever its letter case or accents."""

import unicodedata

_MOST_WORDS = 40


def searchable(*parts: str) -> str:
    """The form in which text is stored for searching, and searched for."""
    text = " ".join(parts).casefold()
    if text.isascii():
        return text
    return "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))


def words(text: str) -> list[str]:
    """The longest first, as they rule out the most. Of very many, the shortest are left out."""
    return sorted(dict.fromkeys(searchable(text).split()), key=len, reverse=True)[:_MOST_WORDS]


def gathered(*texts: str) -> str:
    """Each word of these once, to be searched as one text."""
    return " ".join(sorted(set(searchable(*texts).split())))
