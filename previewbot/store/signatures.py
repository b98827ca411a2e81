"""When a signed URL stops working, as its own query says."""

import base64
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import parse_qsl

Parameters = dict[str, str]  # Names in lower case.
ExpiryReader = Callable[[Parameters], float]  # Raises LookupError or ValueError when the query is not of its kind.

# Outside 2010 to 2100, a number under a name like `e` or `exp` is something else.
_EARLIEST, _LATEST = 1_262_304_000, 4_102_444_800


def _number(name: str, *, base: int = 10, beside: str | None = None) -> ExpiryReader:
    def read(query: Parameters) -> float:
        if beside and beside not in query:
            raise KeyError(beside)
        number = int(query[name], base)
        return number // 1000 if number > _LATEST else number  # Some count in milliseconds.

    return read


def _start_and_lifetime(prefix: str) -> ExpiryReader:
    return lambda query: _date(query[f"{prefix}-date"]) + int(query[f"{prefix}-expires"])


def _token(name: str) -> ExpiryReader:
    return lambda query: int(re.findall(r"(?:^|~)exp=([0-9]+)", query[name])[0])


def _policy(query: Parameters) -> float:
    policy = base64.b64decode(query["policy"].translate(str.maketrans("-_~", "+=/")))
    return int(re.findall(rb'"DateLessThan"\s*:\s*\{\s*"AWS:EpochTime"\s*:\s*([0-9]+)', policy)[0])


def _date(text: str) -> float:
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


EXPIRIES: dict[str, ExpiryReader] = {
    "S3 and its imitators": _start_and_lifetime("x-amz"),
    "Google Cloud Storage": _start_and_lifetime("x-goog"),
    "Alibaba OSS": _start_and_lifetime("x-oss"),
    "CloudFront's canned policy, older S3 and Google signatures, imgix": _number("expires"),
    "CloudFront's custom policy": _policy,
    "Azure": lambda query: _date(query["se"]),
    "Discord": _number("ex", base=16, beside="hm"),
    "Facebook, Instagram and Threads": _number("oe", base=16, beside="oh"),
    "Facebook's profile pictures": _number("ext", beside="hash"),
    "TikTok": _number("x-expires"),
    "LinkedIn": _number("e", beside="t"),
    "Cloudflare Images, Bytescale": _number("exp"),
    "Akamai": _token("__token__"),
    "Akamai's media token": _token("hdnts"),
}


def expiry_of(url: str) -> float | None:
    """Seconds since the epoch, or None if the URL states no expiry."""
    query = {name.lower(): value for name, value in parse_qsl(url.partition("#")[0].partition("?")[2])}
    if not query:
        return None
    for read in EXPIRIES.values():
        with suppress(LookupError, ValueError, OverflowError):
            moment = read(query)
            if _EARLIEST < moment < _LATEST:
                return moment
    return None
