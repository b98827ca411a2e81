"""Pieces of a page's head."""

import json


def meta(name, content):
    return f'<meta name="{name}" content="{content}">'


def og(key, content):
    return f'<meta property="og:{key}" content="{content}">'


def ld(text):
    return f'<script type="application/ld+json">{text}</script>'


def graph(*nodes):
    return ld(json.dumps({"@graph": nodes}))
