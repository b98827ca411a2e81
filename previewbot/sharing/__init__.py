"""Links as people share them: wrapped, tagged and with fragments. No network."""

from previewbot.sharing.keys import (
    clean_address,
    clean_url,
    fetch_key,
    final_url_for,
    key_of,
    may_need_its_tracking,
    shard_of,
)
from previewbot.sharing.tracking import strip_tracking
from previewbot.sharing.wrappers import unwrap

__all__ = [
    "clean_address",
    "clean_url",
    "fetch_key",
    "final_url_for",
    "key_of",
    "may_need_its_tracking",
    "shard_of",
    "strip_tracking",
    "unwrap",
]
