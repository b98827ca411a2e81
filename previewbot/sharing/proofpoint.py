"""Version 3 of Proofpoint's URL Defense."""

import re
from base64 import urlsafe_b64decode
from string import ascii_lowercase, ascii_uppercase, digits

_BASE64_DIGITS = ascii_uppercase + ascii_lowercase + digits + "-_"
_V3_PARTS = re.compile(r"(.+?)__;([\w=-]*)!")
_V3_MARK = re.compile(r"\*\*([\w-])|\*")
_LOST_SLASH = re.compile(r"^(https?:/)(?!/)")


def _proofpoint_v3(text: str) -> str:
    """The target, from `TARGET__;CHARACTERS!!signature$`. Raises ValueError if the parts do not fit together.

    Some characters of the target are moved to CHARACTERS, in Base64. `*` stands for the next one of them, and
    `**` with a Base64 digit for a run of them: `**A` for two, `**B` for three, and so on.
    """
    parts = _V3_PARTS.match(text)
    if not parts:
        raise ValueError("the link is cut short")
    marked = _LOST_SLASH.sub(r"\1/", parts[1])
    moved = urlsafe_b64decode(parts[2] + "==")
    # Runs have been seen counted in characters and in bytes. Only one of the counts adds up.
    if sum(map(_run_length, _V3_MARK.finditer(marked))) == len(moved):
        return _restore(marked, moved.decode("latin-1")).encode("latin-1").decode()
    return _restore(marked, moved.decode())


def _run_length(mark: re.Match[str]) -> int:
    return _BASE64_DIGITS.index(mark[1]) + 2 if mark[1] else 1


def _restore(marked: str, moved: str) -> str:
    used = 0

    def take(mark: re.Match[str]) -> str:
        nonlocal used
        start = used
        used += _run_length(mark)
        return moved[start:used]

    target = _V3_MARK.sub(take, marked)
    if used != len(moved):
        raise ValueError("the marks and the characters differ in number")
    return target
