"""Empties the keys that were found on the way to others, but not asked for."""

from typing import Any

from previewbot.engine.stages import drop_unwanted
from previewbot.pipelines.base import Pipeline


class FieldsPipeline(Pipeline):
    def process_item(self, item: Any) -> Any:
        drop_unwanted(self.tools, self.visit_of(item), item)
        return item
