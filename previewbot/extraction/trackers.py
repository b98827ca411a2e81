"""Addresses that serve advertisements or count visits. Nothing on them is offered for fetching."""

from previewbot.urls import Url

_HOSTS = frozenset(
    """
    2mdn.net 2o7.net ad-srv.net adform.net adition.com adnxs.com adroll.com adsafeprotected.com adsrvr.org adtech.de
    advertising.com amazon-adsystem.com analytics.twitter.com analytics.yahoo.com awin1.com bat.bing.com
    bidswitch.net casalemedia.com chartbeat.net clarity.ms counter.yadro.ru criteo.com criteo.net ct.pinterest.com
    demdex.net doubleclick.net etracker.com etracker.de everesttech.net flagcounter.com gemius.pl
    google-analytics.com googleadservices.com googlesyndication.com googletagmanager.com googletagservices.com
    histats.com hm.baidu.com hotjar.com imrworldwide.com ioam.de ivwbox.de mc.yandex.com mc.yandex.ru mgid.com
    moatads.com omtrdc.net openx.net outbrain.com outbrainimg.com pixel.wp.com pubmatic.com px.ads.linkedin.com
    quantserve.com revcontent.com rubiconproject.com scorecardresearch.com serving-sys.com smartadserver.com
    statcounter.com stats.wordpress.com stats.wp.com taboola.com tradedoubler.com vgwort.de webgains.com wt-safetag.com
    xiti.com zanox.com
    """.split()  # noqa: SIM905
)
_PIXELS = (("facebook.com", "/tr"), ("t.co", "/i/adsct"))  # On hosts that serve other things too.
_ENDINGS = tuple(f".{host}" for host in _HOSTS)


def is_tracker(url: Url) -> bool:
    host = f".{url.domain}"
    return host.endswith(_ENDINGS) or (url.domain, url.path.rstrip("/")) in _PIXELS
