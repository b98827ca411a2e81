"""Single colours."""

from collections.abc import Sequence


def is_white(rgb: Sequence[int]) -> bool:
    return min(rgb) > 240


def as_hex(rgb: Sequence[int]) -> str:
    return "#" + bytes(min(part, 255) for part in rgb[:3]).hex()
