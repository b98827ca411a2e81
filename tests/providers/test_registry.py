import json
import runpy
import sys
from pathlib import Path

import pytest

from previewbot.providers import find_provider, registry
from previewbot.urls import parse_url

SITE = "https://gull.example"
SCRIPT = str(Path(__file__).parents[2] / "scripts" / "update_providers.py")
ROWS = json.loads(registry.TABLE.read_bytes())["providers"]


def lookup(link):
    return find_provider(parse_url(link if link.startswith("http://") else f"https://{link}"))


def test_every_scheme_of_the_registry_is_found_on_its_own_host_alone():
    for _, endpoint, schemes in ROWS:
        assert parse_url(endpoint).scheme == "https"
        for scheme in schemes:
            link = scheme.replace("*", "a1")
            host, _, path = link.partition("/")
            assert lookup(link) or not path, scheme
            assert not lookup(f"{host}.gull.example/{path}"), scheme
            assert not lookup(f"gull.example/{link}"), scheme


def test_players():
    assert not registry.PLAYERS - {name for name, _, _ in ROWS}
    links = ["youtu.be/abc", "speakerdeck.com/gull/knots", "x.com/gull/status/7", "gull.wordpress.com/ferry"]
    assert [lookup(link).has_player for link in links] == [True, True, False, False]


def test_the_script_keeps_only_schemes_that_are_the_providers_own():
    schemes = """http://www.gull.example/v/* https://gull.example/v/* https://*.*.gull.example/p/* gull:* https://*/v/*
        https://*.com/* https://*.co.uk/* https://*.github.io/* https://*gull.example/* https://gull.*/*
        https://gull.example/#/v/* http://localhost/*"""
    endpoints = [
        {"url": "http://gull.example/oembed.{format}", "schemes": schemes.split()},
        {"url": "https://gull.example/xml", "schemes": [f"{SITE}/*"], "formats": ["xml"]},
        {"url": "https://graph.facebook.com/oembed", "schemes": [f"{SITE}/*"]},
        {"url": "https://gull.example/by-discovery"},
    ]
    table = runpy.run_path(SCRIPT)["table_of"]([{"provider_name": "Gull", "endpoints": endpoints}])
    expected = ["Gull", f"{SITE}/oembed.json?format=json&url=", ["*.gull.example/p/*", "gull.example/v/*"]]
    assert json.loads(table)["providers"] == [expected]


@pytest.mark.parametrize("content", ["<html>", "[]", '{"error": 1}', "[{}]"])
def test_the_script_leaves_the_table_alone_on_bad_input(content, tmp_path, monkeypatch):
    source = tmp_path / "providers.json"
    source.write_text(content)
    monkeypatch.setattr(registry, "TABLE", tmp_path / "table.json")
    monkeypatch.setattr(sys, "argv", [SCRIPT, str(source)])
    with pytest.raises(SystemExit, match="Cannot read the oEmbed registry"):
        runpy.run_path(SCRIPT, run_name="__main__")
    assert not registry.TABLE.exists()
