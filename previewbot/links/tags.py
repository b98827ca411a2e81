"""Markup as a stream of tags or sections, in bounded memory. It knows nothing of links."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.parsers import expat

from previewbot.errors import UsageError

MAX_TAG_LENGTH = 2**22
_MAX_TEXT_LENGTH = 2**20
_MAX_DEPTH = 1000
_MAX_NAME_CHARACTERS = 2**20  # Characters in all, as the parser keeps every name that it has met.
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});)")
_SECTIONS = {"<!--": "-->", "<![cdata[": "]]>", "<script": "</script", "<style": "</style"}
_XML_SECTION = re.compile(r"<!--|<!\[CDATA\[")
_HTML_SECTION = re.compile(r"<!--(?!-?>)|<(?:script|style)(?=[\s>])", re.I)
_UNFINISHED = re.compile(r"(?:<[^<>\n]{0,8}|&#?\w{0,8}|-{1,2}|\]{1,2})\Z")


class Tag(NamedTuple):
    name: str
    attributes: dict[str, str] | None  # None for a closing tag.
    text: str  # What stands between it and the tag before.
    depth: int  # The root's is 0.
    line: int


def sections(chunks: Iterable[str], source: str, html: bool) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it lies in a comment, CDATA or a script.

    Parsers hold such a section whole, so a long one is cut short, and its line ends are put behind it.
    """
    opening = _HTML_SECTION if html else _XML_SECTION
    closing = None
    length = 0
    lines_cut = 0
    for chunk in _whole_marks(chunks):
        at = 0
        while at < len(chunk):
            mark = (closing or opening).search(chunk, at)
            piece = chunk[at : mark.end() if mark else None]
            at += len(piece)
            if not closing:
                yield piece, False
                closing = mark and re.compile(re.escape(_SECTIONS[mark[0].lower()]), re.I)
                length = 0
                continue
            length += len(piece)
            if length <= _MAX_TEXT_LENGTH:
                yield piece, True
            else:
                lines_cut += piece.count("\n")
                yield f" {mark[0]}" if mark else "", True
            if mark:
                closing = None
                while lines_cut:
                    yield "\n" * (count := min(lines_cut, 2**16)), False
                    lines_cut -= count
    if closing and length > _MAX_TEXT_LENGTH:
        raise UsageError(f"{source} has a comment or a script that never ends.")


def _whole_marks(chunks: Iterable[str]) -> Iterator[str]:
    """The same text, with no `<!--`, `-->` or `&amp;` split between two chunks."""
    rest = ""
    for chunk in chunks:
        chunk = rest + chunk
        unfinished = _UNFINISHED.search(chunk[-10:])
        rest = unfinished[0] if unfinished else ""
        yield chunk.removesuffix(rest)
    yield rest


def read_tags(chunks: Iterable[str], source: str) -> Iterator[Tag]:
    """An & that starts none of XML's own escapes is text. People write it so, and no entity is ever expanded."""
    reader = _TagReader(source)
    try:
        for piece, literal in sections(chunks, source, html=False):
            reader.feed(piece if literal else _BARE_AMPERSAND.sub("&amp;", piece))
            yield from reader.take()
        reader.parser.Parse("", True)
        yield from reader.take()
    except expat.ExpatError as error:
        yield from reader.take()
        line = error.lineno + reader.blank_lines
        raise UsageError(f"{source} is not valid XML at line {line}: {expat.ErrorString(error.code)}.") from None


class _TagReader:
    def __init__(self, source: str) -> None:
        self._names: dict[str, str] = {}
        self.parser = expat.ParserCreate(intern=self._names)
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._characters
        self.blank_lines = 0
        self._source = source
        self._started = False
        self._tags: list[Tag] = []
        self._text = ""
        self._depth = 0
        self._held = 0  # Characters fed since the parser last gave anything back.
        self._names_counted = 0

    def feed(self, piece: str) -> None:
        if not self._started:  # Templates leave blank lines above the declaration, where XML allows none.
            self.blank_lines += piece.count("\n") - piece.lstrip().count("\n")
            piece = piece.lstrip()
            self._started = bool(piece)
        self._held += len(piece)
        self.parser.Parse(piece)
        if self._held > MAX_TAG_LENGTH:
            raise UsageError(f"{self._source} has a tag of over {MAX_TAG_LENGTH >> 20} MiB at line {self._line()}.")
        if len(self._names) > self._names_counted:
            self._names_counted = len(self._names)
            if sum(map(len, self._names)) > _MAX_NAME_CHARACTERS:
                raise UsageError(f"{self._source} has too many different tag names to be a list of links.")
        if self._depth > _MAX_DEPTH:
            raise UsageError(f"{self._source} is nested more than {_MAX_DEPTH:,} deep at line {self._line()}.")

    def take(self) -> list[Tag]:
        tags = self._tags
        self._tags = []
        return tags

    def _line(self) -> int:
        return self.parser.CurrentLineNumber + self.blank_lines

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._add(name, attributes)
        self._depth += 1

    def _end(self, name: str) -> None:
        self._depth -= 1
        self._add(name, None)

    def _add(self, name: str, attributes: dict[str, str] | None) -> None:
        self._tags.append(Tag(name, attributes, self._text, self._depth, self._line()))
        self._text = ""
        self._held = 0

    def _characters(self, text: str) -> None:
        self._held = 0
        if len(self._text) < _MAX_TEXT_LENGTH:
            self._text += text
