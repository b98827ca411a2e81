from previewbot.command import CrawlingCommand, PlainCommand

__all__ = ["CrawlingCommand", "PlainCommand"]
