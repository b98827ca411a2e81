"""The network's faults and our manners, through the real command."""

import gzip
import resource
import subprocess

import psutil
import pycurl
import pytest

from previewbot.addresses import AddressPolicy
from previewbot.net.transfer import Transfer
from tests.web import FORBIDDEN, Reply, distinct, picture, redirect

PAGE = "<title>A page</title>"
TAGS = {"fields": "title"}
NO_ROBOTS = {"ROBOTSTXT_OBEY": 0}


def robots(text):
    return Reply(text, type="text/plain")


def test_every_link_gets_one_record_with_its_own_status(web, bot):
    web.add("/page", PAGE)
    links = {
        web.url("/page"): "ok",
        web.url("/page", "https"): "ok",
        web.url("/page?" + "x" * 3000): "ok",
        web.add("/alias", redirect("/page")): "ok",
        web.add("/dripping-alias", Reply(status=302, headers={"Location": "/page"}, fault="drip")): "ok",
        web.add("/to-app", '<meta http-equiv="refresh" content="0; url=myapp://open">'): "redirect_error",
        web.add("/big-header", Reply(PAGE, headers={"Content-Security-Policy": "x" * 30_000})): "ok",
        web.add("/mislabelled", Reply(PAGE, headers={"Content-Encoding": "gzip"})): "ok",
        web.add("/reloads", PAGE + '<meta http-equiv="refresh" content="1; url=/reloads">'): "ok",
        web.add("/cut-short", Reply(PAGE + " " * 50, headers={"Content-Length": 999}, fault="drip")): "ok",
        web.url("/page?" + "x" * 9000): "invalid_url",
        "http://site.test:99999/": "invalid_url",
        web.url("/absent"): "not_found",
        web.add("/401", Reply(status=401)): "login_required",
        web.add("/403", Reply(PAGE, 403)): "blocked",
        web.add("busy.test/429", Reply(status=429, headers={"Retry-After": 3600})): "rate_limited",
        web.add("/500", Reply(PAGE, 500)): "http_error",
        web.add("/nowhere", Reply(status=302)): "http_error",
        web.add("/loop", redirect("/loop")): "redirect_error",
        web.add("/bad-location", redirect("http://[oops")): "redirect_error",
        web.add("/to-file", redirect("file:///etc/hostname")): "redirect_error",
        web.add("/reset", Reply(fault="reset")): "connection_error",
        web.add("/not-http", Reply("220 mail\r\n", fault="raw")): "connection_error",
        web.add("/no-colon", Reply("HTTP/1.1 200 OK\r\nstray\r\n\r\n", fault="raw")): "connection_error",
        web.add("/huge-header", Reply(PAGE, headers={"X": "x" * 200_000})): "connection_error",
        web.add("/stall", Reply(fault="stall")): "timeout",
        web.add("/drip", Reply("<html>", fault="drip")): "timeout",
        web.url("gone.test/"): "dns_error",
        web.url("silent.test/"): "dns_error",
        web.url("expired.test/page", "https"): "tls_error",
        web.url("misnamed.test/page", "https"): "tls_error",
        web.url("inner.test/page"): "private_address",
    }
    run = bot.crawl([*links, web.url("/page")], settings={"PREVIEW_TIMEOUT": 3})
    assert run.status == 0
    assert [(each["url"], each["status"]) for each in run.records] == [*links.items(), (web.url("/page"), "ok")]
    for record in run.records:
        assert (record["title"], bool(record["error"])) == (
            ("A page", False) if record["status"] == "ok" else (None, True)
        )


def test_nothing_reaches_a_forbidden_address(web, bot, tmp_path):
    inner = web.url("inner.test/x")
    (tmp_path / "local.png").write_bytes(picture())
    web.add("/bounce", redirect(inner))
    web.add("sly.test/robots.txt", redirect(inner))
    assets = f"""{PAGE}<meta property="og:image" content="{inner}"><meta property="og:image" content="/bounce">
        <meta name="twitter:image" content="file://{tmp_path}/local.png"><link rel="icon" href="{inner}">
        <link rel="manifest" href="{inner}"><link rel="alternate" type="application/json+oembed" href="{inner}">"""
    refused = [web.url(f"{host}/") for host in (FORBIDDEN, "2130706434", "0x7f.2", "[::ffff:127.0.0.2]")]
    refused += [web.url("/bounce"), web.add("/refresh", f'<meta http-equiv="refresh" content="0;url={inner}">')]
    bot.env |= {"http_proxy": web.url(f"{FORBIDDEN}/"), "all_proxy": web.url(f"{FORBIDDEN}/")}
    *records, harmless = bot.crawl([*refused, web.add("sly.test/assets", assets)]).records
    assert {record["status"] for record in records} == {"private_address"}
    assert all("PREVIEW_ALLOW_NETWORKS" in record["error"] for record in records)
    assert (harmless["title"], harmless["image"], harmless["favicon"]) == ("A page", None, None)
    assert web.forbidden_connections == 0


def test_the_policy_is_checked_again_on_the_socket_itself(web):
    """Whatever the resolver said: libcurl may look a name up for itself."""
    curl = pycurl.Curl()
    transfer = Transfer(curl, "site.test", AddressPolicy(), proxied=False)
    curl.setopt(pycurl.URL, web.url(f"{FORBIDDEN}/"))
    curl.setopt(pycurl.PROXY, "")
    with pytest.raises(pycurl.error) as raised:
        curl.perform()
    assert transfer.failure(*raised.value.args).status == "private_address"


def test_no_port_listens(web, bot):
    crawl = bot.start("crawl", bot.write([web.add("/stall", Reply(fault="stall"))]), "-O", "out.jsonl")
    web.wait_for(lambda: web.asked("/stall"))
    assert [each for each in psutil.Process(crawl.pid).net_connections() if each.status == "LISTEN"] == []


def test_a_slow_site_holds_up_no_other(web, bot):
    web.add("slow.test/page", Reply(fault="stall"))
    web.add("/page", PAGE)
    links = distinct([web.url("slow.test/page")] * 5000) + [web.url(f"other{number}.test/page") for number in range(20)]
    bot.start("crawl", bot.write(links), "-O", "out.jsonl", "-a", "fields=title", settings={"PREVIEW_TIMEOUT": 600})
    web.wait_for(lambda: len(bot.records()) == 20)
    assert len(web.asked("slow.test/page")) == 4


@pytest.mark.slow
def test_many_hosts_fit_in_few_file_descriptors(web, bot):
    web.add("/page", Reply(PAGE, delay=0.2))
    links = [web.url(f"host{number}.test/page") for number in range(600)]
    crawl = bot.start(
        *("crawl", bot.write(links), "-O", "out.jsonl", "-a", "fields=title"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)),
    )
    assert crawl.wait(120) == 0
    assert [record["status"] for record in bot.records()] == ["ok"] * 600


@pytest.mark.slow
def test_input_is_read_only_a_bounded_stretch_ahead(web, bot):
    line = web.add("/stall", Reply(fault="stall")) + "\n"
    crawl = bot.start("crawl", "-", "-O", "out.jsonl", settings={"PREVIEW_READ_AHEAD": 100, "PREVIEW_TIMEOUT": 600})
    with pytest.raises(subprocess.TimeoutExpired):
        crawl.communicate(line * 200_000, timeout=5)
    assert web.asked("/stall")
    assert crawl._input_offset < len(line) * 50_000


def test_credentials_go_to_their_own_origin_and_never_to_the_log(web, bot):
    web.add("/a.png", picture())
    web.add("/page", f'<meta property="og:image" content="/a.png"><link rel="icon" href="{web.url("cdn.test/a.png")}">')
    run = bot.crawl([web.url("/page?token=hush").replace("//", "//me:hunter2@")], "-L", "DEBUG")
    assert ["authorization" in web.asked(place)[0].headers for place in ("site.test/a.png", "cdn.test/a.png")] == [
        True,
        False,
    ]
    assert run.record["image"]["url"] == web.url("/a.png")
    assert "Scraped" in run.stderr
    assert "hunter2" not in run.stderr
    assert "hush" not in run.stderr


@pytest.mark.slow
def test_markup_that_ties_the_parser_up_is_previewed_from_its_beginning(web, bot):
    flood = PAGE + "<p " + "".join(f'a{number}=">" ' for number in range(300_000)) + ">"
    run = bot.crawl([web.add("/flood", flood), web.add("/page", PAGE)], settings={"PREVIEW_PARSERS": 1})
    assert (run.status, [record["title"] for record in run.records]) == (0, ["A page"] * 2)


def test_a_proxy_carries_everything_and_the_policy_still_holds(web, bot):
    web.add("/page", PAGE)
    links = [web.url("/page"), web.url("/page", "https"), "http://known-to-the-proxy.example/page"]
    links += [web.url("inner.test/page"), "http://wiki.internal/page"]
    run = bot.crawl(links, settings={"PREVIEW_PROXY": web.url("127.0.0.1/")} | NO_ROBOTS, **TAGS)
    assert [record["status"] for record in run.records] == ["ok"] * 3 + ["private_address"] * 2
    assert sum(request.host == "proxy" for request in web.requests) == 3


def test_robots_txt(web, previews):
    web.add("/page", PAGE)
    web.add("slow.test/robots.txt", Reply("User-agent: *\nDisallow: /page", type="text/plain", delay=0.2))
    web.add("others.test/robots.txt", robots("User-agent: facebookexternalhit\nUser-agent: bot\nDisallow: /"))
    web.add("marked.test/robots.txt", robots("\ufeffUser-agent: PreviewBot\nDisallow: /"))
    web.add("closed.test/robots.txt", Reply("User-agent: *\nDisallow: /", 403))
    web.add("reset.test/robots.txt", Reply(fault="reset"))
    web.add("hop.test/page", redirect(web.url("slow.test/page")))
    expected = [("slow", "robots_denied")] * 6 + [("hop", "robots_denied"), ("others", "ok"), ("closed", "ok")]
    expected += [("marked", "robots_denied"), ("reset", "connection_error")]
    records = previews(distinct(web.url(f"{name}.test/page") for name, _ in expected), **TAGS)
    assert [record["status"] for record in records] == [status for _, status in expected]
    assert (len(web.asked("slow.test/robots.txt")), web.asked("slow.test/page")) == (1, [])


def test_an_untrusted_authority_is_refused(web, previews, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    web.add("/page", PAGE)
    assert previews([web.url("/page", "https")])[0]["status"] == "tls_error"


def test_loopback_is_closed_by_default(web, previews):
    (record,) = previews([web.add("/page", PAGE)], {"PREVIEW_ALLOW_NETWORKS": ""})
    assert (record["status"], web.requests) == ("private_address", [])


def test_oversize_pages_are_previewed_from_their_beginning(web, previews):
    bomb = gzip.compress(PAGE.encode() + b" " * 10**8, 1)
    links = [
        web.add("/endless", Reply(PAGE, fault="endless")),
        web.add("/bomb", Reply(bomb, headers={"Content-Encoding": "gzip"})),
        web.add("/claims", Reply(PAGE, headers={"Content-Length": 10**12}, fault="endless")),
    ]
    assert [(each["title"], len(each["warnings"]), each["partial"]) for each in previews(links)] == [
        ("A page", 1, False)
    ] * 3
