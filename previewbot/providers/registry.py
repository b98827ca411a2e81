"""The providers of the oEmbed registry. scripts/update_providers.py writes the table.

Their errors tell us nothing about an item: oEmbed lets a provider answer 404 for any of its pages that it does not
describe, and an endpoint that has moved answers the same.
"""

import json
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import NamedTuple

from previewbot.urls import Url

TABLE = Path(__file__).with_name("registry.json")

# The registry does not say what a provider serves. These are its names for those of video, audio, slides and code.
_VIDEO = """
    3Q, Adilo, afreecaTV, Animoto, Bornetube, Brightcove, bunny.net, Chainflix, Clipland, Coub, dadan, Digiteka, Dotsub,
    Dream Broker, DTube, Faithlife TV, Firework, FITE, Framatube, Grain, Gumlet, hihaho, HippoVideo, Hulu, Idomoo,
    Ignite, KakaoTv, Kommodo, Lille.Pod, Livid, Loom, Mediastream, nanoo.tv, Naver Clip, Nebula, neetoRecord, nfb.ca,
    Odysee, Outplayed.tv, Panda Video, PeerTube.TV, Prezi Video, Rumble, Sapo Videos, Screen9, Screencast.com,
    Skoletube, SOOP, Spotlightr, SproutVideo, Streamable, Streamio, Supercut, Synthesia, TED, Tella, Ustream, VEVO,
    Vidyard, Viostream, Viously, Vlipsy, Wave.video, wecandeo
"""
_AUDIO = """
    Acast, Apple Podcasts, audio.com, Audioboom, AudioClip, Audiomack, Audiomeans, Audius, Backtracks, chirbit.com,
    Clyp, Flat, hearthis.at, HuffDuffer, iHeartRadio, MixCloud, Odesli (formerly Songlink), Omny Studio, Podbean,
    RadioPublic, ReverbNation, Saooti, Simplecast, Spreaker, Trinity Audio
"""
_SLIDES = "Canva, DocDroid, Docswell, Heyzine, Issuu, Ludus, Scribd, SlideShare, SpeakerDeck, Sway, Sway Office, YUMPU"
_CODE = "CodeHS, CodeSandbox, Ethfiddle, marimo, Observable, Replit, Runkit, Wokwi, Wolfram Cloud"
PLAYERS = {"Wistia, Inc.", *(name.strip() for name in ",".join((_VIDEO, _AUDIO, _SLIDES, _CODE)).split(","))}


class Scheme(NamedTuple):
    domain: str
    with_subdomains: bool
    paths: str  # A pattern for fnmatch, whose time stays short however many wildcards there are.
    endpoint: str
    has_player: bool

    def matches(self, url: Url) -> bool:
        # Host and path are matched apart, so that no wildcard can stretch from one into the other.
        if url.domain != self.domain and not (self.with_subdomains and url.domain.endswith("." + self.domain)):
            return False
        return fnmatchcase(url.path, self.paths) or fnmatchcase(url.path + url.query, self.paths)


def last_labels(host: str) -> str:
    """The last two labels: the key under which providers are found, cheaper than the registrable domain."""
    host = host.rstrip(".")
    return host[host.rfind(".", 0, host.rfind(".")) + 1 :]


@cache
def schemes_by_domain() -> dict[str, list[Scheme]]:
    index: dict[str, list[Scheme]] = {}
    for name, endpoint, schemes in json.loads(TABLE.read_bytes())["providers"]:
        for text in schemes:
            hosts, _, path = text.partition("/")
            paths = "/" + path.replace("[", "[[]").replace("?", "[?]")
            scheme = Scheme(hosts.removeprefix("*."), hosts.startswith("*."), paths, endpoint, name in PLAYERS)
            index.setdefault(last_labels(hosts), []).append(scheme)
    return index
