"""What pages say, in many languages. The wording is data, in the TOML files beside this one.

A table holds lists of regular expressions by language, or under `any` for product names and single words. They are
matched against `plain` text. Every language is tried, because notices seldom declare theirs.
"""

import re
import tomllib
from functools import cache
from importlib.resources import files

from previewbot.extraction.page.lazy import once

_UNSPACED_LANGUAGES = ("ja", "ko", "th", "zh")
_PLACEHOLDERS = {
    "{age}": r"(?:1[689]|2[01])",
    "{domain}": r"(?:[\w-]{1,63}\.){1,3}(?:xn--\w{2,20}|[a-z]{2,20}|рф)",
    "{thing}": (
        r"(?:page|file(?: or directory)?|article|post|product|content|document|video|item|resource|listing|ad|job"
        r"|photo|image|story|thread|topic|event|track|paste|url(?: /\S*)?)"
    ),
}


def plain(text: str) -> str:
    """Lower case, with straight apostrophes and no punctuation at the ends."""
    text = text.lower()
    if not text.isascii():  # U+0307 is left over from a Turkish İ, and Persian spells a word with U+200C or a space.
        text = text.replace("’", "'").replace("\u0307", "").replace("\u200c", " ")
    return text.strip(" .!?…:。！？؟¡¿")


@cache
def read_tables(file: str) -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(files(__name__).joinpath(f"{file}.toml").read_text(encoding="utf-8"))


class Phrases:
    """One table. It is read and compiled on first use, since most pages need few of them."""

    def __init__(self, file: str, table: str) -> None:
        self._file = file
        self._table = table

    def is_all_of(self, text: str) -> bool:
        return self.pattern.fullmatch(text) is not None

    def begins(self, text: str) -> bool:
        return self.pattern.match(text) is not None

    def is_in(self, text: str) -> bool:
        return self.pattern.search(text) is not None

    def without(self, text: str) -> str:
        """The text without its phrases, and without the endings that follow a stem."""
        return self._whole_words.sub(" ", text)

    @once
    def _whole_words(self) -> re.Pattern[str]:
        return re.compile(rf"(?:{self.pattern.pattern})[^\W\u3040-\ud7af]*")

    @once
    def pattern(self) -> re.Pattern[str]:
        """A phrase begins where a word does, except in the languages that do not mark that."""
        spaced: list[str] = []
        unspaced: list[str] = []
        for language, phrases in read_tables(self._file)[self._table].items():
            (unspaced if language in _UNSPACED_LANGUAGES else spaced).extend(phrases)
        pattern = "|".join([rf"(?<!\w)(?:{'|'.join(spaced)})", *unspaced])
        for placeholder, meaning in _PLACEHOLDERS.items():
            pattern = pattern.replace(placeholder, meaning)
        return re.compile(pattern)
