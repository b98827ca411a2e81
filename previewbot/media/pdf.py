"""A PDF's title, from its metadata."""

import html
import re
from contextlib import closing, suppress

from previewbot.text import one_line

_XMP_TITLE = re.compile(rb"<dc:title>\s*<rdf:Alt>\s*<rdf:li[^>]{0,100}>([^<]{1,2000})")
# What authoring tools write when nobody gave a title.
_PLACEHOLDER = re.compile(
    r"(untitled|unknown|no title|title|document|slide|powerpoint presentation|ohne titel|sans titre)[\s\d-]*"
    r"|microsoft (word|powerpoint) - .*|.*\.(pdf|docx?|pptx?|xlsx?|odt|rtf|dvi|tex|indd|qxd|e?ps)",
    re.I,
)


def pdf_title(data: bytes) -> str | None:
    import pypdfium2  # Only a worker that meets a PDF needs it.

    titles = []
    with suppress(pypdfium2.PdfiumError, ValueError), closing(pypdfium2.PdfDocument(data)) as document:
        titles.append(document.get_metadata_value("Title"))
    # XMP is stored as plain text, so it can be read in a file that was cut or is locked.
    if match := _XMP_TITLE.search(data):
        titles.append(html.unescape(match[1].decode(errors="replace")))
    return next((title for title in map(one_line, titles) if title and not _PLACEHOLDER.fullmatch(title)), None)
