"""One module for each agent. A profile's `process.records` names it, so there is no list to add it to."""

import pkgutil
from importlib import import_module

from relay.records.reader import RecordReader

_NONE = "none"


def reader_names() -> list[str]:
    return [*(module.name for module in pkgutil.iter_modules(__path__)), _NONE]


def reader_named(name: str) -> type[RecordReader]:
    return RecordReader if name == _NONE else import_module(f"{__name__}.{name}").READER
