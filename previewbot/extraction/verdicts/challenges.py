"""Bot challenges that no vendor's mark gives away."""

from itertools import islice

from previewbot.extraction.page.lazy import regex
from previewbot.extraction.phrases import Phrases, plain
from previewbot.extraction.verdicts.evidence import Evidence
from previewbot.extraction.verdicts.shells import WAITING, has_empty_mount_point

_TITLE = Phrases("blocked", "challenge_title")
_TEXT = Phrases("blocked", "challenge_text")
_HINT = Phrases("blocked", "challenge_hint")
_GATE_FIELD = regex(r"(?i)solution|challenge|captcha|answer|jschl|proof|(?<![a-z])pow(?![a-z])")
_ANSWER_FIELD = regex(r"(?i)captcha|answer|code|verif|keywords")
_WIDGET = regex(r"recaptcha|h-captcha|turnstile")  # These need no field.
_SETS_COOKIE = regex(r"document\.cookie\s*=[^=]")
_RELOADS = regex(r"location\.reload\(|slowaes\.decrypt|location(?:\.href)?\s*=\s*(?:\w+\.)?location\.href")
_CAPTCHA = regex(r"captcha|turnstile|challenge|/_fs-ch-")  # The last is Fastly's.


def akamai_refusal(seen: Evidence) -> bool:
    return "access denied" in seen.title_parts and any(line.startswith("reference #") for line in seen.lines)


def challenge_title(seen: Evidence) -> bool:
    """A song or a film may be called "Just a moment" too, so something else must agree."""
    if not seen.is_thin or not any(map(_TITLE.is_all_of, seen.captions)):
        return False
    if seen.status == 401 or (seen.status < 400 and (seen.page.meta("og:description") or seen.has_article)):
        return False
    if seen.inputs & {"textarea", "password"} or seen.is_authored:
        return False
    if _CAPTCHA.search(seen.markup) or any(map(_TEXT.is_in, seen.lines)):
        return True
    said = [line for line in seen.lines if line not in seen.captions]
    if any(map(_HINT.is_in, said)):
        return not seen.has_content
    return not said and (bool(seen.scripts) or seen.status >= 400 or "access denied" in seen.captions)


def challenge_text(seen: Evidence) -> bool:
    """A contact or sign-in form asks for a captcha too, but for something else besides."""
    if not seen.is_thin or not any(map(_TEXT.is_in, seen.lines)) or seen.has_content:
        return False
    if seen.inputs & {"textarea", "password", "email"} or _asks_for_more(seen):
        return False
    if seen.status >= 400:
        return True
    others = [block for block in seen.paragraphs if not _TEXT.is_in(plain(block.text))]
    if _CAPTCHA.search(seen.markup):
        return len(others) < 2 and not seen.has_article
    asks = bool(seen.scripts or seen.inputs or seen.page.root.find(".//iframe") is not None)
    return asks and not others and not seen.is_described and not seen.has_article


def script_gate(seen: Evidence) -> bool:
    """A page with nothing to show, whose script earns a cookie or fills in a hidden answer and asks again."""
    if not seen.is_thin or not seen.scripts or seen.inputs - {"submit"} or not seen.is_bare:
        return False
    if seen.paragraphs or len(seen.lines) > 3 or has_empty_mount_point(seen):
        return False
    if _SETS_COOKIE.search(seen.code) and _RELOADS.search(seen.code):
        return not any(len(line) > 20 and not WAITING.is_in(line) and not _HINT.is_in(line) for line in seen.lines)
    return any(_GATE_FIELD.search(field.get("name", "")) for field in islice(seen.page.root.iter("input"), 20))


def _asks_for_more(seen: Evidence) -> bool:
    """A challenge has one field at most, for its answer."""
    fields = islice(seen.page.root.iter("input", "select"), 100)
    typed = [field for field in fields if field.get("type", "text").lower() in ("text", "number", "tel", "date", "url")]
    if len(typed) != 1:
        return len(typed) > 1
    is_answer = _ANSWER_FIELD.search(typed[0].get("name", "")) and not _WIDGET.search(seen.markup)
    return not is_answer and bool(seen.descriptions or seen.page.h1s) and not any(map(_TEXT.is_in, seen.captions))
