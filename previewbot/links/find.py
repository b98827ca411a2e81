"""The link in a line of text or in a table cell, and where it ends."""

import re
from functools import cache
from itertools import islice
from typing import Any

_INVISIBLE = "\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
_BLANK = " \t\r\n\f\v\0\x1a\xa0\u2007\u2009\u202f\u3000" + _INVISIBLE
_NEVER = r"\s\x00-\x1f\x7f-\x9f\ud800-\udfff<>\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff"
_PUNCTUATION = "`«»“”„‘’‹›…—、。〈-】〔-〟！（），：；？［］｛｝｡-､،؛؟"
_EMOJI = "\u2190-\u21ff\u2300-\u23ff\u2500-\u27bf\u2b00-\u2bff\ufe0f\U0001f000-\U0001faff"
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Scripts whose words touch a link.

# Mistyped links (http:/x, https//x, http://a b.test) count, so that they get their invalid_url record.
_ALONE = re.compile(
    rf'(?i:https?)(?:(?::|//)(?:[^{_NEVER}"]++|(?<=[=+])["<][^{_NEVER}"]*+[">])++|://[\w-]*+ [\w-]++\.[^{_NEVER}]++)'
)
_FILE_WITH_SPACES = re.compile(
    r"(?i:https?)://[\w.:-]+/[\w%/.()& -]+\.(?i:pdf|docx?|xlsx?|pptx?|html?|jpe?g|png|mp[34])"
)
_SENTENCE = re.compile(rf"[{_PUNCTUATION.replace('’', '').replace('—', '')}を]|[a-zA-Z0-9][{_EMOJI}]+$")
_TAIL = rf"[^{_NEVER}\"{_PUNCTUATION}{_EMOJI}]"
_START = re.compile(r"(?i:https?://|(?<![a-z0-9@./-])www\.(?=[\w-]+\.\w))")
_REST = re.compile(f"{_TAIL}+")
_BARE_IN_PROSE = re.compile(
    r"(?<![^\s(\[<\"'*：])(?:[a-z0-9-]{1,63}\.){1,8}(?:[a-z]{2,24}(?=/\w|:\d{2,5}/)|(?:com|org|net)(?![\w@-]|\.\w))"
)
_BARE = re.compile(
    rf"(?://)?(?P<host>(?:[\w-]{{1,63}}\.){{0,16}}(?P<top>[\w-]{{1,63}}))(?P<port>:\d{{1,5}})?(?P<path>[/?#][^{_NEVER}]*)?"
)
_IPV4 = re.compile(r"(?:\d{1,3}\.){3}\d{1,3}")
_END = re.compile(rf"[,;|](?i:https?)://|\[/|を|(?<=[a-zA-Z0-9])[{_UNSPACED}]|\*\*|\|\|")
_BRACKETS = re.compile(r"[()\[\]{}]")
_OPENER = {")": "(", "]": "[", "}": "{"}
_MARKDOWN_IMAGE = re.compile(r"!\[[^\[\]]*\]\([^()]*\)|<img\s[^<>]*>")
_MARKDOWN_LABEL = re.compile(r"(?<!\[)\[[^\[\]]*\](?=\(<?https?://)")
_MARKDOWN_ESCAPE = re.compile(r"\\([_*()\[\]~#&/.-])")
_COMMENT = re.compile(r"\s#|\t")

_PRIVATE_ENDINGS = frozenset({"test", "example", "localhost", "local", "internal", "lan", "corp", "intranet"})
_FILE_ENDINGS = frozenset({"md", "py", "zip", "mov", "sh", "java"})  # Also top-level domains, but rarely meant so.


def trim(text: str) -> str:
    """Without the white space and invisible marks that pasting leaves at the edges."""
    return text.strip(_BLANK)


def line_url(line: str) -> str | None:
    """The first link of a trimmed line. One that stands alone keeps a final `.` or `!`, as in /wiki/Yahoo!"""
    alone = line[1:-1] if line[:1] == '"' == line[-1:] else line
    if _ALONE.fullmatch(alone) and (alone.isascii() or not _SENTENCE.search(alone)):
        if alone is not line:
            return alone
        if alone.count("://") > 1:
            alone = re.split(r"[,;|](?=https?://)", alone, maxsplit=1)[0]
        return alone.rstrip(",;")
    return _bare_url(_COMMENT.split(alone, 1)[0].rstrip(" ,;")) or _prose_url(line)


def whole_url(cell: str) -> str | None:
    """The link that a trimmed cell consists of."""
    return cell if _ALONE.fullmatch(cell) or _FILE_WITH_SPACES.fullmatch(cell) else _bare_url(cell)


def cell_url(value: object) -> str | None:
    """The link in one table cell, with https:// added if it had no scheme."""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if not isinstance(value, str) or not (cell := trim(value)):
        return None
    return whole_url(cell) or _prose_url(cell)


def _bare_url(text: str) -> str | None:
    """`example.org/a` is a link; `notes.txt`, `3.14` and `n/a` are not."""
    if not (parts := _BARE.fullmatch(text)):
        return None
    host, top = parts["host"].lower(), parts["top"].lower()
    if "." not in host:
        known = host == "localhost" or bool(parts["port"] and parts["path"] and host[0].isalpha())
    elif top in _FILE_ENDINGS and host.count(".") == 1 and not parts["path"]:
        known = False
    else:
        known = host.startswith("www.") or bool(_IPV4.fullmatch(host)) or _is_top_level(top)
    return "https://" + text.removeprefix("//") if known else None


def _is_top_level(label: str) -> bool:
    if label in _PRIVATE_ENDINGS or label in ("com", "org", "net"):
        return True
    return not label.isdigit() and bool(_suffixes().publicsuffix(f"a.{label}", accept_unknown=False))


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(only_icann=True)


def _prose_url(text: str) -> str | None:
    if "](" in text or "<img" in text:
        # In Markdown the target counts, not a label that looks like a link or the badge inside it.
        targets = _MARKDOWN_LABEL.sub(" ", _MARKDOWN_IMAGE.sub(" ", text))
        text = targets if _START.search(targets) else text
    for start in islice(_START.finditer(text), 10):  # The first may be only talk about "https://".
        if len(url := _cut(text, start.start())) > len(start[0]):
            return url if start[0].endswith("/") else f"https://{url}"
    bare = _BARE_IN_PROSE.search(text)
    return _bare_url(_cut(text, bare.start())) if bare else None


def _cut(text: str, start: int) -> str:
    """The link that begins at `start`, without what belongs to the sentence or the markup around it."""
    rest = _REST.match(text, start)
    assert rest
    url, before = rest[0], text[max(start - 6, 0) : start]
    if end := _END.search(url):
        url = url[: end.start()]
    if before.endswith(("<", "[", "|")) or text[0] == "|":  # Slack's <link|label>, wikis and tables.
        url = url.partition("|")[0]
    if before.endswith("'"):
        url = url.partition("'")[0]
    if "\\" in url:
        url = _MARKDOWN_ESCAPE.sub(r"\1", url)
    if "&" in url:
        url = url.partition("&gt;")[0].partition("&quot;")[0].replace("&amp;", "&")
    # An id may end in an underscore, so that goes only when it closes emphasis.
    return _balanced(url).rstrip(".,;:!?'*|\\([{" + "".join(mark for mark in "_~" if before.endswith(mark)))


def _balanced(url: str) -> str:
    """Up to the first bracket that closes one opened before the link."""
    depth = dict.fromkeys("([{", 0)
    for bracket in _BRACKETS.finditer(url):
        if (opener := _OPENER.get(bracket[0])) is None:
            depth[bracket[0]] += 1
        elif depth[opener]:
            depth[opener] -= 1
        else:
            return url[: bracket.start()]
    return url
