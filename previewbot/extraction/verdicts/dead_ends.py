"""Pages that say themselves that nothing is here: "not found" served as 200, removed items and parked domains."""

from previewbot.extraction.page.lazy import regex
from previewbot.extraction.phrases import Phrases
from previewbot.extraction.verdicts.evidence import Evidence, gist, sentences

_NOT_FOUND = Phrases("gone", "not_found")
_REMOVED = Phrases("gone", "removed")
_PARKED = Phrases("gone", "parked")
_ALSO_NAMES = frozenset({"404", "410", "not found", "nicht gefunden"})  # Of a flat, a bus route or a song.
_MISSING_CODE = regex(r"404|410")


def says_not_found(seen: Evidence) -> bool:
    captions = [caption for caption in seen.captions if _is_missing(caption)]
    if any(caption not in _ALSO_NAMES for caption in captions):
        return not seen.has_content and not _is_about_it(seen)
    if not captions and not seen.is_thin:
        return False
    if any(_is_missing(each) and each not in _ALSO_NAMES for each in sentences(seen.lines[:4])):
        is_short = bool(captions) or len(seen.lines) < 8
        return is_short and not seen.has_content and not seen.has_article and not _is_about_it(seen)
    return bool(captions) and not seen.is_described and not seen.paragraphs and len(seen.lines) < 4


def says_removed(seen: Evidence) -> bool:
    """A sold-out product or a post with a dead video says so too, but below a title of its own."""
    if any(map(_REMOVED.begins, seen.gists)):
        return not seen.has_content and not _is_about_it(seen)
    if not seen.is_bare or len(seen.paragraphs) > 1 or seen.page.headline is not None:
        return False
    return any(_REMOVED.begins(gist(sentence)) for sentence in sentences(seen.statements[:3]))


def says_for_sale(seen: Evidence) -> bool:
    by_caption = any(map(_PARKED.begins, seen.captions))
    if not by_caption and not (seen.is_thin and any(map(_PARKED.begins, sentences(seen.lines)))):
        return False
    return not seen.has_content and not seen.has_article and not seen.is_authored


def _is_missing(text: str) -> bool:
    if len(text) > 150:
        return False
    rest = gist(text)
    return _NOT_FOUND.is_all_of(rest) if rest else bool(_MISSING_CODE.search(text))


def _is_about_it(seen: Evidence) -> bool:
    """A bug report is described by its first words. An error page has the site's description, or its apology."""
    if seen.is_authored or (seen.paragraphs and next(seen.page.root.iter("pre"), None) is not None):
        return True
    for description in seen.descriptions:
        if any(line.startswith(description[:60]) for line in seen.statements[:4]):
            return not any(_is_missing(each) or _REMOVED.begins(gist(each)) for each in sentences([description]))
    return False
