"""Empties the keys that were found on the way to others, but not asked for."""

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from previewbot.items import CONTENT_KEYS, Preview
from previewbot.pipelines.base import Pipeline


class FieldsPipeline(Pipeline):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if self.spider.options.fields == CONTENT_KEYS:
            raise NotConfigured

    def process_item(self, item: Preview) -> Preview:
        item.keep_only(self.spider.options.fields)
        return item
