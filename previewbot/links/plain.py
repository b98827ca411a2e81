"""Lists, chat logs and Markdown: the first link of each line."""

from collections.abc import Iterator

from previewbot.items import Link
from previewbot.links.find import line_url, trim
from previewbot.links.source import NO_LINK, Found, Skipped, too_long
from previewbot.links.stream import Stream


def read_lines(stream: Stream, heading: int = 0) -> Iterator[Found]:
    """`heading` is the line that names a table's only column."""
    for number, raw in enumerate(stream.lines(), 1):
        if raw is None:
            yield too_long(number, stream.max_line)
        elif (line := trim(raw)) and line[0] != "#" and number != heading:
            url = line_url(line)
            yield Link(number, None, url) if url else Skipped(number, NO_LINK)
