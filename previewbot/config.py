"""The settings (`-s`) that the engine reads, checked once, before any request."""

import os
import re
import resource
import ssl
from dataclasses import dataclass, replace
from ipaddress import ip_network
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

import certifi
from scrapy.settings import BaseSettings

from previewbot import settings as defaults
from previewbot.addresses import AddressPolicy
from previewbot.errors import UsageError
from previewbot.extraction import Tuning
from previewbot.media.paths import MAX_BOX_SIDE, Box, parse_boxes
from previewbot.setting_names import check_names
from previewbot.setting_reader import SettingReader, within
from previewbot.urls import find_by_host, parse_url

# With socks5h the proxy looks names up. Else libcurl would, through the system's resolver and past the policy.
_PROXY_SCHEMES = {"http": "http", "https": "https", "socks5": "socks5h", "socks5h": "socks5h"}
_CONTACT = re.compile(r"https?://[!-'*-~]+|[!-'*-~]+@[\w.-]+\.\w+", re.ASCII)
_RESERVED_FILES = 192  # Feeds, databases, workers, the browser, and second attempts at a dual-stack host.
_MOST_FILES = 4096


class AutoThrottle(NamedTuple):
    start_delay: float
    max_delay: float
    target_concurrency: float
    debug: bool


@dataclass(frozen=True, slots=True)
class Pace:
    """How fast one host is asked."""

    concurrency: int
    delay: float
    jitter: float
    throttle: AutoThrottle | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Config:
    settings: BaseSettings  # For the libraries that read their own: Playwright and boto3.
    policy: AddressPolicy
    proxy: str
    dns_servers: list[str]
    bind_address: str
    trust_store: str
    headers: dict[str, str]  # Sent with every request.
    language: str
    timeout: float
    connect_timeout: float
    request_timeout: float
    outage_wait: float
    concurrency: int
    sockets: int
    pace: Pace
    host_paces: dict[str, Pace]
    retries: int
    retry_codes: frozenset[int]
    max_retry_after: float
    max_crawl_delay: float
    max_host_wait: float
    max_redirects: int
    max_url_length: int
    max_page_bytes: int
    max_file_bytes: int
    max_active_bytes: int
    max_pixels: int
    max_line_bytes: int
    read_ahead: int
    obey_robots: bool
    robots_agent: str
    robots_exempt: dict[str, bool]
    keep_cookies: bool
    follow_refresh: bool
    ask_for_ranges: bool
    verify_certificates: bool
    image_limit: int
    favicon_size: int
    workers: int
    browser_pages: int
    browser_path: str
    images_store: str
    thumbnails: tuple[Box, ...]
    tuning: Tuning

    @property
    def variant(self) -> dict[str, object]:
        """The settings that change a result, so that one stored under others is not fresh."""
        names = ("language", "image_limit", "favicon_size", "images_store", "thumbnails", "tuning")
        access = (self.policy, bool(self.proxy), self.obey_robots, self.verify_certificates, *self.robots_exempt)
        return {name: getattr(self, name) for name in names} | {"access": access}  # That is for failures only.

    def pace_for(self, host: str) -> Pace:
        return self.host_paces.get(host, self.pace)

    def obeys_robots_of(self, host: str) -> bool:
        return self.obey_robots and not find_by_host(self.robots_exempt, host)

    @classmethod
    def from_settings(cls, settings: BaseSettings) -> Self:
        check_names(settings)
        get = SettingReader(settings)
        language = get.header("PREVIEW_LANGUAGE")
        max_bytes = get.count("DOWNLOAD_MAXSIZE", 0) or 2**62
        headers = {"User-Agent": _user_agent(get, settings["PREVIEW_CONTACT"]), "Accept-Language": language}
        if get.switch("COMPRESSION_ENABLED"):
            headers["Accept-Encoding"] = "gzip, deflate, br"
        pace = _pace(get)
        bind_address = settings["DOWNLOAD_BIND_ADDRESS"] or ""
        return cls(
            settings=settings,
            policy=get.read(
                "PREVIEW_ALLOW_NETWORKS",
                lambda name: AddressPolicy(tuple(ip_network(word, strict=False) for word in get.words(name))),
                "address ranges such as 127.0.0.1/32,10.0.0.0/8",
            ),
            proxy=get.read(
                "PREVIEW_PROXY",
                lambda name: parse_proxy(settings[name]),
                "a URL such as http://proxy:3128, with any / ? # or @ in its password percent-encoded",
                secret=True,
            ),
            dns_servers=get.words("PREVIEW_DNS_SERVERS"),
            bind_address=bind_address if isinstance(bind_address, str) else bind_address[0],
            trust_store=_find_trust_store(),
            headers=headers | get.headers("DEFAULT_REQUEST_HEADERS"),
            language=language,
            timeout=get.seconds("PREVIEW_TIMEOUT"),
            connect_timeout=get.seconds("PREVIEW_CONNECT_TIMEOUT"),
            request_timeout=get.seconds("DOWNLOAD_TIMEOUT"),
            outage_wait=get.number("PREVIEW_OUTAGE_WAIT"),
            concurrency=get.count("CONCURRENT_REQUESTS"),
            sockets=_usable_sockets(),
            pace=pace,
            host_paces=get.read(
                "DOWNLOAD_SLOTS",
                lambda name: {host: _slot_pace(pace, slot) for host, slot in settings.getdict(name).items()},
                "a mapping of hosts to their concurrency and delay",
            ),
            retries=get.count("RETRY_TIMES", 0) * get.switch("RETRY_ENABLED"),
            retry_codes=get.read(
                "RETRY_HTTP_CODES", lambda name: frozenset(map(int, get.words(name))), "HTTP statuses"
            ),
            max_retry_after=get.count("PREVIEW_MAX_RETRY_AFTER", 0),
            max_crawl_delay=get.number("PREVIEW_MAX_CRAWL_DELAY"),
            max_host_wait=get.number("PREVIEW_MAX_HOST_WAIT"),
            max_redirects=get.count("REDIRECT_MAX_TIMES", 0) * get.switch("REDIRECT_ENABLED"),
            max_url_length=get.count("URLLENGTH_LIMIT", 0) or 2**62,
            max_page_bytes=min(get.count("PREVIEW_MAX_PAGE_BYTES"), max_bytes),
            max_file_bytes=min(get.count("PREVIEW_MAX_FILE_BYTES"), max_bytes),
            max_active_bytes=get.count("RESPONSE_MAX_ACTIVE_SIZE", 0) or 2**62,
            max_pixels=get.count("PREVIEW_MAX_PIXELS"),
            max_line_bytes=get.count("PREVIEW_MAX_LINE_BYTES"),
            read_ahead=get.count("PREVIEW_READ_AHEAD"),
            obey_robots=get.switch("ROBOTSTXT_OBEY"),
            robots_agent=settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"],
            robots_exempt=get.read(
                "PREVIEW_ROBOTS_EXEMPT",
                lambda name: dict.fromkeys(sorted(map(_host_name, get.words(name))), True),
                "host names such as t.co,lnkd.in",
            ),
            keep_cookies=get.switch("COOKIES_ENABLED"),
            follow_refresh=get.switch("METAREFRESH_ENABLED"),
            ask_for_ranges=not get.switch("HTTPCACHE_ENABLED"),  # That cache would take a part for the whole.
            verify_certificates=get.switch("DOWNLOAD_VERIFY_CERTIFICATES"),
            image_limit=get.count("PREVIEW_IMAGE_LIMIT"),
            favicon_size=get.count("PREVIEW_FAVICON_SIZE"),
            workers=get.count("PREVIEW_PARSERS", 0) or min(usable_cores(), 4),
            browser_pages=get.count("PREVIEW_BROWSER_PAGES"),
            browser_path=str(settings["PREVIEW_BROWSER_PATH"] or ""),
            images_store=str(settings["IMAGES_STORE"] or ""),
            thumbnails=_thumbnails(get, settings),
            tuning=Tuning.from_settings(settings),
        )


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def raise_file_limit() -> None:
    """For a process that is ours. A library leaves its host's limits alone."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _MOST_FILES if hard == resource.RLIM_INFINITY else min(_MOST_FILES, hard)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def parse_proxy(text: str | None) -> str:
    """Raises ValueError."""
    if not text:
        return ""
    parts = urlsplit(text if "://" in text else f"http://{text}")
    has_more = parts.path.strip("/") or parts.query or parts.fragment  # The rest of a password that was not escaped.
    if parts.scheme not in _PROXY_SCHEMES or not parts.hostname or parts.port == 0 or has_more:
        raise ValueError
    return f"{_PROXY_SCHEMES[parts.scheme]}://{parts.netloc}"


def _user_agent(get: SettingReader, contact: object) -> str:
    agent = get.header("USER_AGENT")
    if not contact:
        return agent
    if not _CONTACT.fullmatch(str(contact)):
        raise UsageError(f"PREVIEW_CONTACT must be a URL or an e-mail address, not {contact!r}.")
    return f"{agent.removesuffix(')')}; +{contact})" if agent == defaults.USER_AGENT else agent


def _thumbnails(get: SettingReader, settings: BaseSettings) -> tuple[Box, ...]:
    boxes = get.read(
        "IMAGES_THUMBS",
        lambda name: parse_boxes(settings.getdict(name) if settings[name] else {}),
        f"a mapping of names (letters, digits, _ . -) to a width and a height from 1 to {MAX_BOX_SIDE}, "
        'such as {"card": [600, 315]}',
    )
    if boxes and not settings["IMAGES_STORE"]:
        raise UsageError("IMAGES_THUMBS needs IMAGES_STORE, the folder or s3:// prefix that takes the thumbnails.")
    return boxes


def _pace(get: SettingReader) -> Pace:
    throttle = None
    if get.switch("AUTOTHROTTLE_ENABLED"):
        throttle = AutoThrottle(
            get.number("AUTOTHROTTLE_START_DELAY"),
            get.number("AUTOTHROTTLE_MAX_DELAY"),
            max(get.number("AUTOTHROTTLE_TARGET_CONCURRENCY"), 0.001),
            get.switch("AUTOTHROTTLE_DEBUG"),
        )
    jitter = min(get.number("DOWNLOAD_DELAY_JITTER"), 1)
    if get.is_off("RANDOMIZE_DOWNLOAD_DELAY"):
        jitter = 0
    return Pace(get.count("CONCURRENT_REQUESTS_PER_DOMAIN"), get.number("DOWNLOAD_DELAY"), jitter, throttle)


def _slot_pace(usual: Pace, slot: dict[str, Any]) -> Pace:
    return replace(
        usual,
        concurrency=within(int(slot.get("concurrency", usual.concurrency)), 1),
        delay=within(float(slot.get("delay", usual.delay)), 0),
        jitter=float(slot.get("jitter", usual.jitter)) if slot.get("randomize_delay", True) else 0,
    )


def _host_name(word: str) -> str:
    url = parse_url(word if "://" in word else f"http://{word.lstrip('*.')}")
    if url is None or url.path != "/":
        raise ValueError
    return url.host.rstrip(".")


def _usable_sockets() -> int:
    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return max(8, (_MOST_FILES if soft == resource.RLIM_INFINITY else min(soft, _MOST_FILES)) - _RESERVED_FILES)


def _find_trust_store() -> str:
    """libcurl does not read SSL_CERT_FILE, and its wheel cannot know where this system keeps its roots."""
    if named := os.environ.get("SSL_CERT_FILE"):
        if not Path(named).is_file():
            raise UsageError(f"SSL_CERT_FILE names {named}, which is not a file.")
        return named
    usual = (ssl.get_default_verify_paths().cafile, "/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/cert.pem")
    return next((path for path in usual if path and Path(path).is_file()), certifi.where())
