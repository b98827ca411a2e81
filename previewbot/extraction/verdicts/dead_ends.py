"""Links that end short of a page: at "not found" served as 200, at a parked domain, or by a redirect elsewhere."""

from urllib.parse import parse_qsl

from previewbot.extraction.page.cleaning import letters
from previewbot.extraction.page.lazy import regex
from previewbot.extraction.page.page import is_home
from previewbot.extraction.phrases import Phrases
from previewbot.extraction.verdicts.evidence import Evidence, gist, sentences
from previewbot.urls import Url, same_site

_NOT_FOUND = Phrases("gone", "not_found")
_REMOVED = Phrases("gone", "removed")
_PARKED = Phrases("gone", "parked")
_ALSO_NAMES = frozenset({"404", "410", "not found", "nicht gefunden"})  # Of a flat, a bus route or a song.
_MISSING_CODE = regex(r"404|410")

_CONSENT_TITLE = Phrases("gates", "consent_title")
_CONSENT_TEXT = Phrases("gates", "consent_text")
_CONSENT_HOST = regex(r"(?:consent|guce|myprivacy|cookiewall|cmp)\.")
_CONSENT_PATH = regex(
    r"(?i)/(?:(?:cookies?|privacy|gdpr|collect)[-_]?(?:consent|wall|gate)|consent|zustimmung)(?:[/.]|$)"
)
_MISSING_PATH = regex(r"(?i)(?:/[a-z]{2})?/(?:(?:errors?[-_/]?)?404|(?:page[-_]?)?not[-_]?found)(?:\.[a-z]{3,4})?/?")
_FRONT_DOOR = regex(
    r"(?i)(?:index|default|home|homepage|start|startseite|main|welcome|accueil)(?:\.\w+)?"
    r"|..(?:[-_](?:han[st]|latn|cyrl|[a-z]{2}|419)){0,2}|[a-z]{3}-[a-z]{2}|intl|international|global|english|deutsch"
)
# The first segment of a link that does its work and then leads to the home page.
_ERRAND = regex(
    r"(?i)r|i|ref(?:er[\w-]*)?|invit(?:e|es|ation)|join|go|out|aff(?:iliates?)?|partners?|promo|discount|coupon|qr"
    r"|friends?|(?:(?:set|change|switch)[-_]?)?(?:lang(?:uage)?|locale|currency|country|region)|(?:log|sign)[-_]?out"
)
_LOST = regex(r"(?i)404|missing|not.?found|err|^(?:[qs]|search|from|path|url)$")
_SAME_FRONT = regex(r"(?:m|mobile|www[0-9]|[a-z]{2})\.")
_ITEM = regex(r"[0-9]{3}|\.[a-z]{3,4}$")
_MARKETS = frozenset(
    {"sedo.com", "dan.com", "afternic.com", "hugedomains.com", "buydomains.com", "forsale.godaddy.com", "atom.com"}
)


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


def leads_to_consent(seen: Evidence) -> bool:
    asked, url = seen.redirected_from, seen.page.url
    if not asked or not url or _CONSENT_HOST.match(asked.host) or _CONSENT_PATH.search(asked.path):
        return False
    returns = seen.carries_way_back
    if _CONSENT_HOST.match(url.host) and url.host != asked.host:
        return returns or seen.offers_consent or not (seen.has_content or seen.has_article)
    by_path = _CONSENT_PATH.search(url.path)
    by_caption = any(map(_CONSENT_TITLE.is_in, seen.captions))
    if by_path and returns:
        return "password" not in seen.inputs
    if not (by_path or by_caption or returns) or not seen.offers_consent:
        return False
    # An ordinary page with a cookie banner has those buttons too.
    if returns and by_caption:
        return True
    on_topic = [_CONSENT_TEXT.is_in(block.text.lower()) for block in seen.paragraphs]
    return all(on_topic) and bool(on_topic or by_path or by_caption) and not (seen.has_content or seen.has_article)


def leads_to_missing_page(seen: Evidence) -> bool:
    asked, url = seen.redirected_from, seen.page.url
    if not asked or not url or not _MISSING_PATH.fullmatch(url.path) or "404" in asked.path:
        return False
    return not seen.has_content


def leads_to_home(seen: Evidence) -> bool:
    """Another site's short link may lead to a home page, and so may /en or /start."""
    asked, url = seen.redirected_from, seen.page.url
    if not asked or not url or not is_home(url._replace(query="")) or len(url.fragment) > 2:
        return False
    if not is_home(url) and "404" not in url.query and any(map(str.isdigit, url.query)):
        return False  # /?p=12 is an article.
    segments = [each for each in asked.path.split("/") if each and not _FRONT_DOOR.fullmatch(each)]
    if not segments or _is_errand(asked, url) or _moved_to_subdomain(asked, url, segments):
        return False
    if len(segments) == 1 and asked.domain == url.domain:
        return len(segments[0]) > 12 or segments[0].isdigit() or "-" in segments[0] or "." in segments[0]
    return len(segments) > 1 and same_site(asked, url)


def leads_to_domain_market(seen: Evidence) -> bool:
    asked, url = seen.redirected_from, seen.page.url
    if not asked or not url or url.domain not in _MARKETS or asked.domain == url.domain:
        return False
    return asked.domain.partition(".")[0] in (url.path + url.query).lower()


def _is_errand(asked: Url, url: Url) -> bool:
    """A referral or language link. Its code often comes along in the query."""
    segments = asked.path.strip("/").split("/")
    if len(segments) > 1 and _ERRAND.fullmatch(segments[0]):
        return True
    return any(value == segments[-1] and not _LOST.search(name) for name, value in parse_qsl(url.query[1:]))


def _moved_to_subdomain(asked: Url, url: Url, segments: list[str]) -> bool:
    """A section that got a host of its own lands on that host's root. An article that lands there is lost."""
    if asked.domain.endswith(f".{url.domain}") or asked.domain == url.domain or _SAME_FRONT.match(url.domain):
        return False
    return letters(segments[-1]) in letters(url.host) or not any(map(_ITEM.search, segments))
