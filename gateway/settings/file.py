"""Find and read the configuration file, with errors that name the place."""

import difflib
import json
import re
import tomllib
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import inspect
from msgspec.structs import replace

from gateway.base.errors import BadInput
from gateway.base.folders import config_dir
from gateway.settings.tables import Settings
from hud import HudError
from relay import Profile, RelayError, load_profiles

_TOML_TYPES = {
    "object": "table",
    "str": "string",
    "int": "integer",
    "bool": "true or false",
    "float": "number",
}
_LOCAL_PATH = re.compile(
    r"tmux\.socket|https\.(certificate|key)|(speech|memory)\.model|hosts\..+\.identity|agents\..+\.directory"
)


def default_config() -> Path:
    return config_dir() / "config.toml"


def agent_profiles(config: Path | None) -> dict[str, Profile]:
    """The built-in profiles, under the user's own from the folder beside the configuration file."""
    try:
        return load_profiles((config or default_config()).expanduser().parent / "profiles")
    except RelayError as error:
        raise BadInput("bad_config", str(error)) from error


def with_tmux_socket(settings: Settings, socket: str | None) -> Settings:
    return replace(settings, tmux=replace(settings.tmux, socket=socket)) if socket else settings


def load_settings(config: Path | None) -> Settings:
    """The named file, which must exist; or else the default file, which need not."""
    path = (config or default_config()).expanduser()
    if config is None and not path.exists():
        return Settings()
    try:
        data = path.read_bytes()
        # Windows PowerShell saves UTF-16.
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise BadInput("bad_config", f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadInput("bad_config", f"{path}: byte {error.start} is not UTF-8: save it as UTF-8") from error
    try:
        tables = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(
            "bad_config", f"{path}: not valid TOML: {error}{_culprit(text, str(error))}"
        ) from error
    try:
        _check(tables, inspect.type_info(Settings), ())
        return msgspec.convert(tables, Settings)
    except (ValueError, msgspec.ValidationError) as error:
        raise BadInput("bad_config", f"{path}: {error}") from error


def _culprit(text: str, complaint: str) -> str:
    """Names a stray character at the error's place, since one such as a no-break space cannot be seen."""
    if not (place := re.search(r"\(at line (\d+), column (\d+)\)$", complaint)):
        return ""
    found = text.replace("\r\n", "\n").split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
    if found.isascii() and found not in ("`", "\r"):
        return ""
    name = "line end without a line feed" if found == "\r" else unicodedata.name(found, "control character")
    return f": found {found!r} ({name.lower()})"


def _check(value: object, expected: inspect.Type, place: tuple[str, ...]) -> None:
    """Walk the tables, since msgspec's own errors leave out the name in `[agents.NAME]`."""
    if not isinstance(value, dict):
        _check_word(value, expected, ".".join(place))
        return
    match expected:
        case inspect.UnionType():
            for option in expected.types:
                _check(value, option, place)
        case inspect.DictType():
            if isinstance(expected.value_type, inspect.StructType):
                _check_distinct(value, ".".join(place))
            for name, item in value.items():
                if isinstance(expected.value_type, inspect.StructType) and not isinstance(item, dict):
                    raise ValueError(
                        f"{'.'.join((*place, name))}: expected a table, [{'.'.join(place)}.NAME]"
                    )
                _check(item, expected.value_type, (*place, name))
        case inspect.StructType():
            fields = {field.encode_name: field.type for field in expected.fields}
            for key, item in value.items():
                if key not in fields:
                    raise ValueError(_unknown_key((*place, key), list(fields)))
                _check(item, fields[key], (*place, key))
            try:
                msgspec.convert(value, expected.cls)
            except (msgspec.ValidationError, HudError) as error:
                raise ValueError(_wrong_value(place, str(error))) from error


def _check_word(value: object, expected: inspect.Type, where: str) -> None:
    if isinstance(expected, inspect.LiteralType) and value not in expected.values:
        raise ValueError(f"{where}: {value!r} is not one of {', '.join(map(str, expected.values))}")
    if isinstance(value, str) and _LOCAL_PATH.fullmatch(where):
        try:
            Path(value).expanduser()
        except RuntimeError:
            raise ValueError(f"{where}: {value!r} names no user's home: start it with ~/") from None


def _check_distinct(names: Iterable[str], where: str) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (first := seen.setdefault(name.casefold(), name)) != name:
            raise ValueError(f"{where}.{first} and {where}.{name} differ only in case: keep one table")


def _unknown_key(place: tuple[str, ...], known: list[str]) -> str:
    close = difflib.get_close_matches(place[-1].lower(), known, n=1)
    advice = f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(known)}"
    return f"unknown key {'.'.join(place)}: {advice}"


def _wrong_value(place: tuple[str, ...], message: str) -> str:
    problem, _, path = message.partition(" - at `$.")
    problem = re.sub(r"`(\w+)(?: \| null)?`", lambda name: _TOML_TYPES.get(name[1], name[1]), problem)
    where = ".".join(filter(None, (*place, path.rstrip("`"))))
    return f"{where}: {problem[:1].lower()}{problem[1:]}" if where else problem
