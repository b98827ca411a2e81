"""Between Scrapy's requests and ours: its downloader middlewares, its stats and its download handler."""

from base64 import b64decode
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from urllib.parse import quote

import scrapy
from scrapy import signals
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers
from scrapy.responsetypes import responsetypes
from scrapy.statscollectors import StatsCollector

from previewbot.config import Config
from previewbot.net.client import Hooks, HttpClient
from previewbot.net.clock import Budget
from previewbot.net.curl import CurlTransport
from previewbot.net.failures import FetchError, Reason
from previewbot.net.messages import Request, Response, Send
from previewbot.setting_kinds import parse_proxy
from previewbot.sites import Sites
from previewbot.urls import parse_url

_MOST_REPLACEMENTS = 20
_CUT = "previewbot/cut"  # A header, because the HTTP cache keeps headers.
_EXCEPTION_NAMES = {"dns_error": "CannotResolveHostError", "timeout": "DownloadTimeoutError"}


class DownloadHandler(BaseDownloadHandler):
    """For requests that are not the engine's: those of `scrapy fetch`, or of a user's own pipeline.

    They meet the same address policy, proxy and limits. A failure is an OSError.
    """

    lazy = True

    async def download_request(self, request: scrapy.Request) -> scrapy.http.Response:
        config, url = self._config, parse_url(request.url)
        if url is None:
            raise IgnoreRequest(f"{request.url} is not a valid http(s) URL.")
        budget = Budget(config.timeout, wait=config.timeout)
        template = Request(url, {}, budget, lambda *_: config.max_file_bytes, config.proxy)
        try:
            ours = _to_request(request, template)
            ours.headers.setdefault("User-Agent", config.headers["User-Agent"])
            return _to_scrapy_response(await self._client.send(ours), request)
        except FetchError as error:
            raise ConnectionError(str(error)) from None

    async def close(self) -> None:
        if "_client" in vars(self):
            await self._client.close()

    @cached_property
    def _config(self) -> Config:
        return Config.from_settings(self.crawler.settings)

    @cached_property
    def _client(self) -> HttpClient:
        return HttpClient(self._config, CurlTransport(self._config), hooks=_stats_hook(self.crawler))


def scrapy_hooks(crawler: Crawler, sites: Sites) -> Hooks:
    """With no middleware if nothing would look: Scrapy's objects and signals are a large share of a request's cost."""
    settings, hooks = crawler.settings, _stats_hook(crawler)
    watched = any(settings.getint(name) for name in ("CLOSESPIDER_PAGECOUNT", "CLOSESPIDER_PAGECOUNT_NO_ITEM"))
    if crawler.engine.downloader.middleware.middlewares or settings.getdict("EXTENSIONS") or watched:
        return hooks._replace(middleware=partial(_through_scrapy, crawler, sites))
    return hooks


def _stats_hook(crawler: Crawler) -> Hooks:
    return Hooks(record=partial(_count, crawler.stats) if crawler.settings.getbool("DOWNLOADER_STATS") else None)


def _count(stats: StatsCollector, request: Request, outcome: Response | FetchError) -> None:
    """Under the names of Scrapy's DownloaderStats. Headers count as they would stand in HTTP/1.1."""
    url = request.url
    sent = len(f"GET {url.path}{url.query} HTTP/1.1\r\nHost: {url.host}\r\n\r\n") + _size_of(request.headers.items())
    counts = {"request_count": 1, "request_method_count/GET": 1, "request_bytes": sent}
    if isinstance(outcome, Response):
        received = _size_of(outcome.header_lines) + len(outcome.content)
        counts |= {"response_count": 1, f"response_status_count/{outcome.status}": 1, "response_bytes": received}
    else:
        name = _EXCEPTION_NAMES.get(outcome.status, "DownloadFailedError")
        counts |= {"exception_count": 1, f"exception_type_count/scrapy.exceptions.{name}": 1}
    for key, count in counts.items():
        stats.inc_value(f"downloader/{key}", count)


def _size_of(headers: Collection[tuple[str, str]]) -> int:
    return sum(map(len, chain.from_iterable(headers))) + len(": \r\n") * len(headers)


def _to_request(theirs: scrapy.Request, template: Request) -> Request:
    """A middleware may have changed the URL, the headers or the proxy."""
    url = template.url if theirs.url == template.url.resource else parse_url(theirs.url)
    if url is None or theirs.method != "GET":
        raise FetchError("invalid_url", "Only GET requests for http(s) URLs are sent.")
    headers = {
        name.decode("latin-1"): values[-1].decode("latin-1") for name, values in theirs.headers.items() if values
    }
    proxy = parse_proxy(theirs.meta.get("proxy", template.proxy))
    login = headers.pop("Proxy-Authorization", None)  # As a header it would reach the site, inside the tunnel.
    if proxy and login:
        proxy = _with_login(proxy, login)
    certificates = template.certificates if url.origin == template.url.origin else None
    return replace(template, url=url, headers=headers, proxy=proxy, certificates=certificates)


def _to_scrapy_response(response: Response, request: scrapy.Request) -> scrapy.http.Response:
    headers = Headers([(name.encode("latin-1"), value.encode("latin-1")) for name, value in response.header_lines])
    if response.cut:
        headers[_CUT] = "1"
    request.meta["download_latency"] = response.seconds
    kind = responsetypes.from_args(headers=headers, url=request.url, body=response.content)
    flags = ["dataloss"] if response.broken else []
    return kind(
        request.url, status=response.status, headers=headers, body=response.content, flags=flags, request=request
    )


async def _through_scrapy(crawler: Crawler, sites: Sites, request: Request, send: Send) -> Response:
    sent: Response | None = None

    async def download(theirs: scrapy.Request) -> scrapy.http.Response:
        nonlocal sent
        sent = await send(_to_request(theirs, request))
        if sent.broken:
            theirs.meta["dont_cache"] = True
        return _to_scrapy_response(sent, theirs)

    # Without verbatim_url, Scrapy would escape more, and spoil signatures.
    meta = {"verbatim_url": True} | ({"proxy": request.proxy} if request.proxy else {})
    if sites.headers_for(request.url, request.page_host):  # The HTTP cache would give it to runs without them.
        meta["dont_cache"] = True
    headers = {name: value.encode("latin-1") for name, value in request.headers.items()}
    theirs = scrapy.Request(request.url.resource, headers=headers, meta=meta)
    for _ in range(_MOST_REPLACEMENTS):
        try:
            result = await crawler.engine.downloader.middleware.download_async(download, theirs)
        except IgnoreRequest as error:
            cause = f"A downloader middleware ignored the request{': ' if str(error) else ''}{error}."
            raise FetchError("robots_denied", cause, reason=Reason.IGNORED) from None
        if not isinstance(result, scrapy.Request):
            crawler.signals.send_catch_log(
                signals.response_received, response=result, request=theirs, spider=crawler.spider
            )
            return _to_response(result, request, sent)
        theirs = result
    raise FetchError("redirect_error", "A downloader middleware keeps replacing the request.")


def _to_response(theirs: scrapy.http.Response, request: Request, sent: Response | None) -> Response:
    lines = [
        (name.decode("latin-1").lower(), value.decode("latin-1"))
        for name, values in theirs.headers.items()
        for value in values
    ]
    broken = sent.broken if sent and "dataloss" in theirs.flags else None
    asked = replace(request, proxy=sent.request.proxy) if sent else request
    return Response(asked, theirs.status, lines, theirs.body, _CUT in theirs.headers, broken)


def _with_login(proxy: str, header: str) -> str:
    kind, _, encoded = header.partition(" ")
    if kind.lower() != "basic":
        raise ValueError("Only Basic Proxy-Authorization can be sent.")
    user, _, password = b64decode(encoded).partition(b":")
    scheme, _, place = proxy.partition("://")
    return f"{scheme}://{quote(user, safe='')}:{quote(password, safe='')}@{place.rpartition('@')[2]}"
