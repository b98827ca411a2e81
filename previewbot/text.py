"""Text from strangers, made safe for a record, a log or a terminal."""

import re

# Controls, lone surrogates, non-characters, and the marks that are invisible or reverse what follows them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]")
_USER_INFO = re.compile(r"(?<=://)[^\s/?#]*@|(?<=s3://)\w+:\S{1,200}?@")  # AWS secrets hold slashes.
_SECRET_PARAMETER = re.compile(
    r"([?&;][\w.-]{0,40}?(?:pass|passwd|password|pwd|secret|token|key|sig|signature|credential|auth)=)[^\s&'\"]+", re.I
)


def one_line(text: str) -> str:
    """Fold white space and drop what cannot be printed."""
    folded = " ".join(text.split())
    return folded if folded.isprintable() and folded.isascii() else " ".join(_UNPRINTABLE.sub("", folded).split())


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, cut at a word where the script has spaces."""
    if len(text) <= limit:
        return text
    space = text.rfind(" ", max(limit - 40, limit // 2), limit)
    return text[: space if space > 0 else limit - 1].rstrip(" ,;:") + "…"


def redact(text: str) -> str:
    """Hide the credentials of every URL in the text."""
    return _SECRET_PARAMETER.sub(r"\1***", _USER_INFO.sub("***@", text))
