"""The real transport. libcurl speaks HTTP/2, and shows the address of each socket before it connects."""

import asyncio
import logging
from contextlib import closing
from typing import Any

import pycurl
from cachetools import LRUCache

from previewbot.config import Config
from previewbot.net.dns import Dns
from previewbot.net.failures import FetchError, Reason
from previewbot.net.line import Flow
from previewbot.net.messages import Request, Response
from previewbot.net.openssl import accept_legacy_servers
from previewbot.net.transfer import Transfer, proxy_refusal
from previewbot.urls import Url

logger = logging.getLogger(__name__)

_IDLE_CONNECTIONS = 128  # Each holds about 180 kB.
_LEAST_CONNECTIONS = 256
_SPARE_HANDLES = 64
_ALWAYS = {
    pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
    pycurl.HTTP_CONTENT_DECODING: 0,  # Its own decoding is unbounded, and fails on mislabelled bodies.
    pycurl.NOPROXY: "",  # Ignore no_proxy in the environment.
    pycurl.NOSIGNAL: 1,
    pycurl.PATH_AS_IS: 1,
    pycurl.PIPEWAIT: 1,  # Share an HTTP/2 connection that is still being opened.
    pycurl.MAXAGE_CONN: 30,
    # In the browsers' order. OpenSSL's own first choice hashes with SHA-384, which few processors speed up.
    pycurl.TLS13_CIPHERS: "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256",
    # Now and then libcurl leaves an HTTP/2 answer unread that came with its neighbours', until one of that transfer's
    # timers fires. A speed check, with a limit that is never reached, gives it one each second.
    pycurl.LOW_SPEED_LIMIT: 1,
    pycurl.LOW_SPEED_TIME: 60_000,
}

Problem = tuple[int, str]  # libcurl's error code and text.


class CurlTransport:
    def __init__(self, config: Config) -> None:
        accept_legacy_servers()
        self._config = config
        self._dns = Dns(config.dns_servers, min(config.connect_timeout, config.timeout))
        self._multi = pycurl.AsyncCurlMulti()
        self._multi.setopt(pycurl.M_MAX_TOTAL_CONNECTIONS, config.sockets)
        self._spare: list[pycurl.Curl] = []
        self._flows: set[Flow] = set()
        self._http2_origins: LRUCache[str, bool] = LRUCache(2048)
        self._room_timer: asyncio.TimerHandle | None = None
        self._options: dict[int, Any] = _ALWAYS | {
            pycurl.CAINFO: config.trust_store,
            pycurl.PROXY_CAINFO: config.trust_store,
            pycurl.SSL_VERIFYPEER: int(config.verify_certificates),
            pycurl.SSL_VERIFYHOST: 2 * config.verify_certificates,
            pycurl.CONNECTTIMEOUT_MS: round(config.connect_timeout * 1000),
        }
        if config.bind_address:
            self._options[pycurl.INTERFACE] = f"host!{config.bind_address}"

    async def look_up(self, host: str, *, cached: bool = True, proxied: bool = False) -> list[str]:
        return await self._dns.look_up(host, cached=cached, proxied=proxied)

    async def send(self, request: Request, addresses: list[str], flow: Flow) -> Response:
        url, proxied = request.url, bool(request.proxy)
        may_be_http2 = not request.http1 and url.origin in self._http2_origins
        curl = self._spare.pop() if self._spare and not request.certificates else self._new_handle()
        self._prepare(curl, request)
        transfer = Transfer(
            curl, url.host, self._config.policy_for(url.host, url.host), proxied=proxied, may_be_http2=may_be_http2
        )
        transfer.receive(flow, request.read_limit)
        self._flows.add(flow)
        self._make_room()
        try:
            try:
                async with flow.timeout:
                    problem = await self._perform(curl, url, addresses, request.proxy)
            except TimeoutError:
                problem = pycurl.E_OPERATION_TIMEDOUT, "timed out"
            if transfer.is_http2():
                self._http2_origins[url.origin] = True
            return _response(request, curl, transfer, flow, problem)
        finally:
            self._flows.remove(flow)
            transfer.detach()
            if len(self._spare) < _SPARE_HANDLES and not request.certificates:
                self._spare.append(curl)

    async def connect(self, url: Url, addresses: list[str], proxy: str) -> None:
        with closing(self._new_handle()) as curl:
            await self._connect(curl, url, addresses, proxy)

    async def certificate(self, url: Url, addresses: list[str], proxy: str) -> list[bytes]:
        with closing(self._new_handle()) as curl:
            curl.setopt(pycurl.SSL_VERIFYPEER, 0)
            curl.setopt(pycurl.SSL_SESSIONID_CACHE, 0)
            curl.setopt(pycurl.OPT_CERTINFO, 1)
            await self._connect(curl, url, addresses, proxy)
            return [dict(fields)[b"Cert"] for fields in curl.getinfo_raw(pycurl.INFO_CERTINFO)]

    async def close(self) -> None:
        if self._room_timer:
            self._room_timer.cancel()
        await self._multi.aclose()
        self._dns.close()

    def _new_handle(self) -> pycurl.Curl:
        curl = pycurl.Curl()
        for option, value in self._options.items():
            curl.setopt(option, value)
        curl.unsetopt(pycurl.CAPATH)  # With a folder too, libcurl parses the trust store for every connection.
        return curl

    def _prepare(self, curl: pycurl.Curl, request: Request) -> None:
        curl.setopt(
            pycurl.HTTPHEADER, [f"{name}: {value}".encode("latin-1") for name, value in request.headers.items()]
        )
        curl.setopt(
            pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1 if request.http1 else pycurl.CURL_HTTP_VERSION_2TLS
        )
        if request.certificates:
            curl.setopt(pycurl.CAINFO_BLOB, request.certificates)
            curl.setopt(pycurl.SSL_OPTIONS, pycurl.SSLOPT_NO_PARTIALCHAIN)  # Only the root is trusted.

    async def _connect(self, curl: pycurl.Curl, url: Url, addresses: list[str], proxy: str) -> None:
        curl.setopt(pycurl.CONNECT_ONLY, 1)
        curl.setopt(pycurl.PIPEWAIT, 0)
        curl.setopt(pycurl.HTTPPROXYTUNNEL, 1)
        transfer = Transfer(curl, url.host, self._config.policy_for(url.host, url.host), proxied=bool(proxy))
        problem = await self._perform(curl, url._replace(userinfo=""), addresses, proxy)
        # A proxy that allows no tunnel to this port has still let us in.
        if problem and curl.getinfo(pycurl.HTTP_CONNECTCODE) not in (400, 403, 405, 501):
            raise transfer.failure(*problem)

    async def _perform(self, curl: pycurl.Curl, url: Url, addresses: list[str], proxy: str) -> Problem | None:
        curl.setopt(pycurl.URL, url.resource)
        curl.setopt(pycurl.PROXY, proxy)  # Empty: ignore http_proxy in the environment.
        curl.unsetopt(pycurl.SHARE)  # Its last request's pin.
        if not proxy and url.host.strip("[]") not in addresses:
            _pin(curl, url, addresses)
        try:
            await self._multi.add_handle(curl)
        except pycurl.error as error:
            code, detail = error.args
            return code, str(detail)
        return None

    def _make_room(self, *, due: bool = False) -> None:
        """libcurl counts the connections that are in use or being made, and would close idle ones for their sake."""
        if self._room_timer and not due:
            return
        self._multi.setopt(pycurl.M_MAXCONNECTS, max(len(self._flows) + _IDLE_CONNECTIONS, _LEAST_CONNECTIONS))
        loop = asyncio.get_running_loop()
        self._room_timer = loop.call_later(0.5, lambda: self._make_room(due=True)) if self._flows else None


def _pin(curl: pycurl.Curl, url: Url, addresses: list[str]) -> None:
    """In a cache of the request's own. libcurl scans the common one after every transfer."""
    cache = pycurl.CurlShare()
    cache.setopt(pycurl.SH_SHARE, pycurl.LOCK_DATA_DNS)
    curl.setopt(pycurl.SHARE, cache)
    listed = ",".join(f"[{address}]" if ":" in address else address for address in addresses)
    curl.setopt(pycurl.RESOLVE, [f"{url.host}:{url.port}:{listed}"])


def _response(request: Request, curl: pycurl.Curl, transfer: Transfer, flow: Flow, problem: Problem | None) -> Response:
    status = curl.getinfo(pycurl.RESPONSE_CODE)
    if request.proxy and status == 407 and request.url.scheme == "http":
        raise proxy_refusal()
    if flow.wanted:
        cause = "Too many large files were waiting to be decoded."
        raise FetchError("connection_error", cause, reason=Reason.OUT_OF_MEMORY, transient=True)
    broken = None
    if problem and not transfer.cut and not transfer.ended_by_closing(*problem):
        broken = transfer.failure(*problem)
        if not (status >= 200 and (transfer.chunks or (transfer.has_head and broken.status == "timeout"))):
            raise broken
    logger.debug("Crawled (%d) %s", status, request.url)
    seconds = curl.getinfo(pycurl.TOTAL_TIME)
    return Response(request, status, transfer.header_lines(), b"".join(transfer.chunks), transfer.cut, broken, seconds)
