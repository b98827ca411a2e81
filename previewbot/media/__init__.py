"""Bytes in; kind, size, format and colour out. No network, no Scrapy."""
