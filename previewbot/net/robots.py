"""robots.txt, by RFC 9309, and its Crawl-delay."""

import re
from functools import lru_cache
from itertools import compress
from typing import NamedTuple, Self
from urllib.parse import unquote_to_bytes

from protego import Protego
from zlib_ng import zlib_ng as zlib

from previewbot.urls import Url

MAX_ROBOTS_BYTES = 512 * 1024  # The RFC asks for at least 500 KiB.
_LINE = re.compile(rb"^[ \t]*+((user[- ]?agent|allow|disallow|crawl[- ]?delay)[ \t]*+:[ \t]*+(.*))", re.I | re.M)
_TOKEN = re.compile(rb"\*(?![^\s#])|[a-z_-]*")
_DELAY = re.compile(rb"^crawl[- ]?delay[ \t]*:[ \t]*([0-9]{0,9}\.?[0-9]{1,9})", re.I | re.M)
_RULE = re.compile(rb"^((?:dis)?allow[ \t]*:([^#\n]*))", re.I | re.M)
# However a URL is escaped, these stand in it once it is unescaped.
_WORD = re.compile(rb"%[0-9a-fA-F]{0,2}|([a-zA-Z0-9_.-]+)")


class RobotsRules(NamedTuple):
    """Kept compressed. Parsed, a large file would take ten megabytes, and a few dozen sites would fill the cache."""

    lines: bytes = b""
    words: bytes = b""  # For each line, its last word. Long lists of rules differ at their ends.
    crawl_delay: float = 0

    @classmethod
    def parse(cls, body: bytes, agent: str) -> Self:
        group = own_rules(body, agent)
        delay = max(map(float, _DELAY.findall(group)), default=0)
        rules = _RULE.findall(group)
        if not rules:
            return cls(crawl_delay=delay)
        lines = b"\n".join(line for line, _ in rules)
        words = b"\n".join(b"".join(_words_of(pattern)[-1:]) for _, pattern in rules)
        return cls(zlib.compress(lines, 2), zlib.compress(words, 2), delay)

    @property
    def size(self) -> int:
        return len(self.lines) + len(self.words)

    def allows(self, url: Url) -> bool:
        """Protego decides, among the few rules that could match."""
        if not self.lines:
            return True
        target = unquote_to_bytes(url.path + url.query)
        could_match = [word in target for word in zlib.decompress(self.words).split(b"\n")]
        if not any(could_match):
            return True
        lines = compress(zlib.decompress(self.lines).split(b"\n"), could_match)
        rules = tuple(line for line in lines if all(word in target for word in _words_of(line.partition(b":")[2])))
        return bool(_parser(rules).can_fetch(url.origin + url.path + url.query, "*"))


def _words_of(pattern: bytes) -> list[bytes]:
    """No URL without all of these can match it. Protego takes an index page for its folder too."""
    return [word for word in _WORD.findall(pattern) if word and not word.startswith(b"index.htm")]


@lru_cache(4)
def _parser(rules: tuple[bytes, ...]) -> Protego:
    return Protego.parse(b"\n".join([b"User-agent: *", *rules]).decode(errors="replace"))


def own_rules(body: bytes, agent: str) -> bytes:
    """The lines of the groups that name the agent, or else of those for everyone, as one group.

    Protego would also apply a group for any part of the agent's name, and keep all the others in memory.
    """
    own = _TOKEN.findall(agent.lower().encode())[0]
    groups: dict[bytes, list[bytes]] = {}
    agents: set[bytes] = set()
    group_has_rules = False
    for line, key, value in _LINE.findall(body.removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"\n")):
        if key.lower().startswith(b"user"):
            if group_has_rules:
                agents = set()
            group_has_rules = False
            name = _TOKEN.findall(value.lower())[0]
            if name in (own, b"*"):
                agents.add(name)
                groups.setdefault(name, [])
        else:
            group_has_rules = True
            for name in agents:
                groups[name].append(line)
    return b"\n".join([b"User-agent: *", *groups.get(own, groups.get(b"*", ()))])
