"""URLs as browsers read them, changed no more than is needed to send them."""

import re
import socket
from collections.abc import Mapping
from functools import cache, lru_cache
from ipaddress import IPv6Address
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, unquote

from previewbot.addresses import parse_address

T = TypeVar("T")

_PARTS = re.compile(r"(?:([a-zA-Z][a-zA-Z0-9+.-]*):)?([/\\]{2,}[^/\\?#]*)?([^?#]*)(\?[^#]*)?(#.*)?", re.S)
_AUTHORITY = re.compile(r"[/\\]*(.*@)?(\[[0-9a-fA-F:.]+\]|[^:]+)(?::([0-9]{0,5}))?", re.S)
_NAME = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?")
_ENDS_IN_NUMBER = re.compile(r"(?:^|\.)(?:[0-9]+|0x[0-9a-f]*)\.?$")
_UNSENDABLE = re.compile(r"[^!-~]+")
_LINE_BREAKS = re.compile(r"[\t\r\n]")
_EDGES = "".join(map(chr, range(33)))
_LONGEST_AUTHORITY = 8192
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Url(NamedTuple):
    """An absolute http(s) URL in ASCII. `userinfo`, `query` and `fragment` keep their separators."""

    scheme: str
    userinfo: str
    host: str  # Lower case; IPv6 in brackets.
    port: int
    path: str
    query: str
    fragment: str

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self._host_and_port}"

    @property
    def resource(self) -> str:
        """The URL without its fragment: what is asked of the server."""
        return f"{self.scheme}://{self.userinfo}{self._host_and_port}{self.path}{self.query}"

    @property
    def route(self) -> str:
        """The fragment if it chooses an application's page, as #/inbox and #!/inbox do."""
        if not self.fragment.startswith(("#/", "#!")):
            return ""
        route = self.fragment.partition(":~:")[0]  # What follows is the text that a browser is to highlight.
        return route if route.strip("#!/") else ""

    @property
    def domain(self) -> str:
        host = self.host.rstrip(".")
        bare = host.removeprefix("www.")
        return bare if "." in bare else host

    @property
    def _host_and_port(self) -> str:
        return self.host if self.port == _DEFAULT_PORTS[self.scheme] else f"{self.host}:{self.port}"

    def __str__(self) -> str:
        return self.resource + self.fragment


def parse_url(text: str, base: Url | None = None) -> Url | None:
    """Resolve `text` against `base`. None unless the result is a valid http(s) URL.

    Only spaces, controls and non-ASCII are escaped, so that signatures survive; urljoin would drop
    empty segments and w3lib would escape more.
    """
    sendable = text.isascii() and text.isprintable() and " " not in text  # As nearly all are.
    if not sendable:
        text = _LINE_BREAKS.sub("", text.strip(_EDGES))
    parts = _PARTS.fullmatch(text)
    assert parts  # Every group is optional.
    scheme, authority, path, query, fragment = parts.groups("")
    scheme = scheme.lower()
    if base and not scheme:
        scheme = base.scheme
    if scheme not in _DEFAULT_PORTS or len(authority) > _LONGEST_AUTHORITY:
        return None
    path = path.replace("\\", "/")
    if authority:
        server = _server(authority, scheme)
        if not server:
            return None
    elif base and scheme == base.scheme:
        server = base.userinfo, base.host, base.port
        if not path:
            path = base.path
            query = query or base.query
        elif path[0] != "/":
            directory = base.path[: base.path.rindex("/") + 1]
            path = directory + path
    else:
        return None
    path = _without_dots(path or "/")
    if sendable:
        return Url(scheme, *server, path, query, fragment)
    return Url(scheme, *server, _escape(path), _escape(query), _escape(fragment))


def parse_host(text: str) -> str | None:
    """A host as people write one in a setting: perhaps as *.example.org, or as its home page's URL."""
    url = parse_url(text if "://" in text else f"http://{text.strip().lstrip('*.')}")
    is_bare = url and url.resource == f"{url.scheme}://{url.host}/"
    return url.host.rstrip(".") if url and is_bare else None


def is_public_suffix(host: str) -> bool:
    """Whether anybody may have a name under it. An unlisted name, such as that of an intranet's host, is none."""
    readable = ".".join(map(_readable, host.split(".")))
    return bool(suffix_list(only_icann=False).publicsuffix(readable, accept_unknown=False) == readable)


@cache
def suffix_list(only_icann: bool) -> Any:
    """The public suffix list, loaded once. It knows international names in Unicode, not in Punycode."""
    from publicsuffixlist import PublicSuffixList

    # Encoding its 10,000 rules would take most of its loading time.
    return PublicSuffixList(only_icann=only_icann, accept_encoded_idn=False)


def site_of(host: str) -> str:
    """The registrable domain, private suffixes included; under an unlisted suffix, the last two labels."""
    return _registrable_domain(host, only_icann=False)


def operator_of(host: str) -> str:
    """The registrable domain by ICANN's suffixes alone: whose servers these are. Users of github.io share one."""
    return _registrable_domain(host, only_icann=True)


def find_by_host(table: Mapping[str, T], host: str) -> T | None:
    """The entry for `host`, or else for the nearest domain above it."""
    host = host.rstrip(".")
    while host:
        if host in table:
            return table[host]
        host = host.partition(".")[2]
    return None


def same_site(one: Url, other: Url) -> bool:
    return one.domain == other.domain or site_of(one.host) == site_of(other.host)


@lru_cache(1024)
def _registrable_domain(host: str, only_icann: bool) -> str:
    host = host.rstrip(".")
    if parse_address(host):
        return host
    labels = host.split(".")
    domain = suffix_list(only_icann=only_icann).privatesuffix(".".join(map(_readable, labels)))
    if not domain:
        return host
    length = domain.count(".") + 1
    return ".".join(labels[-length:])


@lru_cache(256)  # A page names the same few hosts again and again.
def _server(authority: str, scheme: str) -> tuple[str, str, int] | None:
    """The userinfo, host and port."""
    parts = _AUTHORITY.fullmatch(authority)
    if not parts:
        return None
    userinfo, name, digits = parts.groups("")
    host = _ascii_host(name)
    port = int(digits) if digits else _DEFAULT_PORTS[scheme]
    if not host or not 0 < port < 65536:
        return None
    if userinfo in ("", "@", ":@"):
        return "", host, port
    # libcurl must not find another host in the credentials than we did.
    return _escape(userinfo[:-1].replace("@", "%40")) + "@", host, port


def _ascii_host(name: str) -> str | None:
    try:
        if name.startswith("[") and name.endswith("]"):
            return f"[{IPv6Address(name[1:-1])}]"
        host = unquote(name)
        host = host.lower() if host.isascii() else _punycode(host)
        if len(host) > 253 or not _NAME.fullmatch(host):
            return None
        if _ENDS_IN_NUMBER.search(host):  # 2130706433, 0x7f.1 and 127.1 are all addresses.
            return socket.inet_ntoa(socket.inet_aton(host.rstrip(".")))
        return host
    except (ValueError, OSError):
        return None


def _punycode(host: str) -> str:
    import idna

    # Browsers map by UTS 46 but, unlike idna.encode, accept emoji and underscores.
    labels = idna.uts46_remap(host[:254], std3_rules=False).split(".")
    return ".".join(label if label.isascii() else "xn--" + label.encode("punycode").decode() for label in labels)


def _readable(label: str) -> str:
    if not label.startswith("xn--"):
        return label
    try:
        return label.removeprefix("xn--").encode().decode("punycode") or label
    except UnicodeError:
        return label


def _without_dots(path: str) -> str:
    """Resolve the segments `.` and `..`, in which a dot may be spelt %2e."""
    if "/." not in path and "/%2" not in path:
        return path
    kept: list[str] = []
    for segment in path.split("/")[1:]:
        dots = segment.lower().replace("%2e", ".")
        if dots == "..":
            del kept[-1:]
        elif dots != ".":
            kept.append(segment)
    if dots in (".", ".."):  # The last segment named a directory.
        kept.append("")
    return "/" + "/".join(kept)


def _escape(part: str) -> str:
    return _UNSENDABLE.sub(lambda run: quote(run[0], errors="replace"), part)
