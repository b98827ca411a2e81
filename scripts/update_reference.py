"""Writes the tables of docs/settings.md from those of previewbot/options.py and previewbot/config.py."""

import ast
import inspect
import re
from itertools import pairwise
from pathlib import Path

from previewbot.config import SETTINGS, USER_AGENT, Config, Setting
from previewbot.options import ARGUMENTS
from previewbot.version import __version__

PAGE = Path(__file__).resolve().parent.parent / "docs/settings.md"


def updated(page: str) -> str:
    """Each table follows a comment with its name."""
    tables = _tables()
    return re.sub(r"(<!-- (\w+) -->\n)(?:\|.*\n)*", lambda match: match[1] + tables[match[2]], page)


def _tables() -> dict[str, str]:
    tables = dict.fromkeys(("own", "limits", "scrapy"), "| Setting | Default | Meaning |\n|---|---|---|\n")
    for row, text in pairwise(ast.parse(inspect.getsource(Config)).body[0].body):
        if isinstance(row, ast.AnnAssign) and isinstance(text, ast.Expr):
            setting, meaning = SETTINGS[row.target.id], text.value.value.removesuffix(".")
            tables[_table_of(setting)] += f"| `{setting.name}` | {_shown(setting.default)} | {meaning} |\n"
    tables["arguments"] = "| Argument | Meaning |\n|---|---|\n"
    for name, argument in ARGUMENTS.items():
        usage = f"{name}={argument.placeholder}".replace("|", r"\|")
        tables["arguments"] += f"| `{usage}` | {argument.meaning} |\n"
    return tables


def _table_of(setting: Setting) -> str:
    if setting.name.startswith("PREVIEW_MAX_"):
        return "limits"
    return "own" if setting.name.startswith(("PREVIEW_", "IMAGES_")) else "scrapy"


def _shown(default: object) -> str:
    if isinstance(default, bool):
        return "On" if default else "Off"
    if isinstance(default, int):
        return f"{default // 2**20} MiB" if default and not default % 2**20 else f"{default:,}"
    if default == USER_AGENT:
        default = USER_AGENT.replace(__version__, "<version>")
    return f"`{default}`" if default else "None"


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
