"""Telling people's names from the other words in a byline."""

from previewbot.extract.lazy import regex

BY = regex(r"(?i)^(?:by|von|par|por) ")


def names_in(text: str) -> list[str]:
    text = BY.sub("", text)
    return [text] if 1 < len(text.split()) < 4 and text.istitle() else []
