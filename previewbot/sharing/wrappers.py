"""Redirectors that carry their target in their address, so that it can be had without a request."""

import html
import re
from base64 import urlsafe_b64decode
from collections.abc import Callable
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase, digits, punctuation
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

from previewbot.sharing.tracking import as_dot_com
from previewbot.urls import Url, find_by_host, parse_url

MAX_DEPTH = 8

_BASE64_DIGITS = ascii_uppercase + ascii_lowercase + digits + "-_"
_V3_PARTS = re.compile(r"(.+?)__;([\w=-]*)!")
_V3_MARK = re.compile(r"\*\*([\w-])|\*")
_LOST_SLASH = re.compile(r"^(https?:/)(?!/)")


class Wrapper(NamedTuple):
    pattern: str  # Matched at the start of the path and query. Its group holds the target.
    decode: Callable[[str], str]


def _percent(text: str) -> str:
    # By way of bytes, because the target may be in any encoding.
    return quote(unquote_to_bytes(text), safe=punctuation)


def _base64(text: str) -> str:
    return quote(urlsafe_b64decode(text + "=="), safe=punctuation)


def _proofpoint_v1(text: str) -> str:
    # Whole entities only: html.unescape alone would read "&copy=1" as a copyright sign.
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), _percent(text))


def _proofpoint_v2(text: str) -> str:
    return _proofpoint_v1(text.replace("-", "%").replace("_", "/"))


def _proofpoint_v3(text: str) -> str:
    """The target, from `TARGET__;CHARACTERS!!signature$`. Raises ValueError if the parts do not fit together.

    Some characters of the target are moved to CHARACTERS, in Base64. `*` stands for the next one of them, and
    `**` with a Base64 digit for a run of them: `**A` for two, `**B` for three, and so on.
    """
    parts = _V3_PARTS.match(text)
    if not parts:
        raise ValueError("the link is cut short")
    marked = _LOST_SLASH.sub(r"\1/", parts[1])
    moved = urlsafe_b64decode(parts[2] + "==")
    # Runs have been seen counted in characters and in bytes. Only one of the counts adds up.
    if sum(map(_run_length, _V3_MARK.finditer(marked))) == len(moved):
        return _restore(marked, moved.decode("latin-1")).encode("latin-1").decode()
    return _restore(marked, moved.decode())


def _run_length(mark: re.Match[str]) -> int:
    return _BASE64_DIGITS.index(mark[1]) + 2 if mark[1] else 1


def _restore(marked: str, moved: str) -> str:
    used = 0

    def take(mark: re.Match[str]) -> str:
        nonlocal used
        start = used
        used += _run_length(mark)
        return moved[start:used]

    target = _V3_MARK.sub(take, marked)
    if used != len(moved):
        raise ValueError("the marks and the characters differ in number")
    return target


def _parameter(path: str, name: str, decode: Callable[[str], str] = _percent) -> Wrapper:
    return Wrapper(rf"{path}\?(?:[^&]*&)*?(?:amp;)?{name}=([^&]+)", decode)


_FACEBOOK = (_parameter(r"/l\.php", "u"), _parameter("/flx/warn/", "u"))
_META = (_parameter(r"/(?:l\.php)?", "u"),)
_SAFE_LINKS = (_parameter(r"/(?:ap/[\w-]+/?)?", "url"),)
_PROOFPOINT = (
    _parameter("/v1/url", "u", _proofpoint_v1),
    _parameter("/v2/url", "u", _proofpoint_v2),
    Wrapper(r"/v3/__(.+)", _proofpoint_v3),
)

# Each host stands for its subdomains too.
WRAPPERS: dict[str, tuple[Wrapper, ...]] = {
    # Search engines
    "google.com": (_parameter("/url", "url"), _parameter("/url", "q")),
    "bing.com": (Wrapper(r"/ck/a\?(?:[^&]*&)*?u=a1([\w-]+)", _base64),),
    "duckduckgo.com": (_parameter("/l/?", "uddg"),),
    "r.search.yahoo.com": (Wrapper(r"[^?]*?/RU=([^/]+)/R[KS]=", _percent),),
    # Social networks
    "facebook.com": _FACEBOOK,
    "l.instagram.com": _META,
    "l.messenger.com": _META,
    "l.threads.com": _META,
    "l.threads.net": _META,
    "youtube.com": (_parameter("/redirect", "q"),),
    "linkedin.com": (_parameter("/(?:redir/redirect|safety/go)/?", "url"),),
    "out.reddit.com": (_parameter(r"/\w*", "url"),),
    "t.umblr.com": (_parameter("/redirect", "z"),),
    "href.li": (Wrapper(r"/\?(?:[^&]*&)*?(https?://.+)", str),),
    "vk.com": (_parameter(r"/away(?:\.php)?", "to"),),
    "steamcommunity.com": (_parameter("/linkfilter/?", "u(?:rl)?"),),
    "slack-redir.net": (_parameter("/link", "url"),),
    "tiktok.com": (_parameter("/link/v2", "target"),),
    "go.bsky.app": (_parameter("/redirect", "u"),),
    "medium.com": (_parameter("/r/?", "url"),),
    "link.zhihu.com": (_parameter("/", "target"),),
    # Mail filters
    "safelinks.protection.outlook.com": _SAFE_LINKS,
    "safelinks.protection.office365.us": _SAFE_LINKS,
    "statics.teams.cdn.office.net": (_parameter(r"/evergreen-assets/safelinks/\d+/atp-safelinks\.html", "url"),),
    "urldefense.com": _PROOFPOINT,
    "urldefense.us": _PROOFPOINT,
    "urldefense.proofpoint.com": _PROOFPOINT,
    "linkprotect.cudasvc.com": (_parameter("/url", "a"),),
    "secure-web.cisco.com": (Wrapper(r"/[^/?]+/(http[^/?]+)", _percent),),
    "trendmicro.com": (_parameter("/wis/clicktime/v1/query", "url"),),
    "fireeye.com": (_parameter("/(?:v1/)?url", "u"),),
}


def unwrap(url: Url) -> Url:
    """The http(s) target of a well-known wrapper, through any wrappers inside it. Otherwise the same object."""
    inner = url
    for _ in range(MAX_DEPTH + 1):
        target = _target_of(inner)
        if not target:
            return inner
        inner = target
    return url  # Not half unwrapped, or a second call would give another answer.


@lru_cache(1024)
def _wrappers_on(host: str) -> tuple[Wrapper, ...]:
    return find_by_host(WRAPPERS, as_dot_com(host)) or ()


def _target_of(url: Url) -> Url | None:
    if not url.query and "http" not in url.path:
        return None
    for wrapper in _wrappers_on(url.host):
        found = re.match(wrapper.pattern, url.path + url.query)
        if not found:
            continue
        try:
            target = parse_url(wrapper.decode(found[1]))
        except ValueError:  # Cut short or garbled. The wrapper's own server may still know.
            continue
        if target:
            # As in any redirect, a target with no fragment inherits the link's.
            return target._replace(fragment=target.fragment or url.fragment)
    return None
