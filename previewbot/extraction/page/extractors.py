"""extruct's modules, imported on first use."""

import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType

_NAMES = ("jsonld", "opengraph", "w3cmicrodata")
_loaded: dict[str, ModuleType] = {}


def extruct_module(name: str) -> ModuleType:
    if name not in _loaded:
        _loaded[name] = import_module(f"extruct.{name}")
    return _loaded[name]


def preload_extruct() -> None:
    """Save the 0.15 s that extruct's __init__ spends on rdflib, mf2py and bs4, by importing around it.

    This edits sys.modules for a moment, so it is only for a process of our own, before it starts any thread.
    """
    package = find_spec("extruct")
    if not package or "extruct" in sys.modules:
        return
    sys.modules["extruct"] = module_from_spec(package)
    try:
        for name in _NAMES:
            extruct_module(name)
    finally:  # A user's rule may still import the whole of it.
        for name in [name for name in sys.modules if name.partition(".")[0] == "extruct"]:
            del sys.modules[name]
