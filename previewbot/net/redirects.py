"""The hops of one fetch, and the cookies that are private to them."""

from copy import copy
from email.message import Message
from http.cookiejar import Cookie, CookieJar
from typing import Any
from urllib.request import Request as CookieRequest

from previewbot.config import Config
from previewbot.net.failures import FetchError, Reason
from previewbot.net.messages import Response
from previewbot.sharing import strip_tracking, unwrap
from previewbot.text import shorten
from previewbot.urls import Url, parse_url


class RedirectChain:
    """`urls` are the addresses as they were given or sent. With `clean`, `url` is the last without its tracking."""

    def __init__(self, url: Url, *, clean: bool = False) -> None:
        self._clean = clean
        self._cookies: list[Cookie] = []  # Not a jar, which could not wait on disk.
        self.urls = [url]
        self.url = strip_tracking(url) if clean else url
        self.status: int | None = None  # Of the last URL's answer.

    @property
    def was_cleaned(self) -> bool:
        return self._clean and any(strip_tracking(url) != url for url in self.urls)

    def copy(self) -> "RedirectChain":
        twin = copy(self)
        twin.urls = list(self.urls)
        return twin

    def follow(self, location: str, response: Response, config: Config) -> None:
        """Go on to where a redirect, a refresh or a script points."""
        target = self._target(location, config)
        if config.keep_cookies and "set-cookie" in response.headers:
            self._keep_cookies(response)
        self.urls.append(target._replace(fragment=target.fragment or self.url.fragment))
        self.url = strip_tracking(self.urls[-1]) if self._clean else self.urls[-1]
        self.status = None

    def cookie_header(self) -> dict[str, str]:
        if not self._cookies:
            return {}
        request = _cookie_request(self.url)
        self._jar().add_cookie_header(request)
        return dict(request.header_items())

    def _target(self, location: str, config: Config) -> Url:
        target, limit = parse_url(location, self.url), config.max_redirects
        if target is None:
            raise FetchError("redirect_error", f"It redirects to {shorten(location, 80)}, which is no http(s) URL.")
        if len(target.resource) > config.max_url_length:
            raise FetchError("redirect_error", f"It redirects to a URL of {len(target.resource):,} characters.")
        if len(self.urls) <= limit:
            return unwrap(target)
        looped = any(url.resource == target.resource for url in self.urls)
        cause = "It redirects in a loop." if looped else f"It redirects more than {limit} times."
        raise FetchError("redirect_error", cause, reason=Reason.REDIRECT_LOOP)

    def _keep_cookies(self, response: Response) -> None:
        jar = self._jar()
        answer: Any = _CookieResponse(response.all_values("set-cookie"))
        jar.extract_cookies(answer, _cookie_request(response.url))
        self._cookies = list(jar)

    def _jar(self) -> CookieJar:
        jar = CookieJar()
        for cookie in self._cookies:
            jar.set_cookie(cookie)
        return jar


class _CookieResponse(Message):
    """All that http.cookiejar asks of a response."""

    def __init__(self, cookies: list[str]) -> None:
        super().__init__()
        for cookie in cookies:
            self["Set-Cookie"] = cookie

    def info(self) -> Message:
        return self


def _cookie_request(url: Url) -> CookieRequest:
    return CookieRequest(url.origin + url.path)
