import re
from pathlib import Path

import pytest
from msgspec import inspect

from gateway.base.errors import BadInput
from gateway.settings.file import load_settings
from gateway.settings.tables import Settings

EXAMPLE = Path(__file__).parents[3] / "config" / "murmux.example.toml"
CLEAN = 'owner = "Zoë"\n\n[agents.Yams]\naliases = ["jams"]\n'


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "config.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_settings(path)

    return load


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[speech]\nmodle = 'base'", "unknown key speech.modle: did you mean model?"),
        ("[Server]\nport = 1", "unknown key Server: did you mean server?"),
        ("[server]\nport = '80'", "server.port: expected integer, got string"),
        ("[server]\nport = 99999", "server.port: expected integer <= 65535"),
        ("[agents.yams]\nconcise = 'yes'", "agents.yams.concise: expected true or false, got string"),
        ("[agents.yams]\ncolour = 1", "unknown key agents.yams.colour"),
        ("[agents]\nyams = 'claude'", "agents.yams: expected a table"),
        ("[hosts.box]\nport = 22", "hosts.box: object missing required field ssh"),
        ("[hud.profiles.mine]\nwidth = 2\nlines = 3", "hud.profiles.mine.width: expected integer >= 8"),
        ("[speech]\ndevice = 'CPU'", "speech.device: 'CPU' is not one of auto, cpu, cuda"),
        ("[tmux]\nsocket = '~.agents'", "tmux.socket: '~.agents' names no user's home"),
        ("[agents.yams]\n[agents.Yams]", "agents.yams and agents.Yams differ only in case"),
        pytest.param("a = " + "9" * 5000, "not valid TOML", id="an endless number"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="endless nesting"),
        ("prefix = 'Note'", "prefix: it must hold {transcript} exactly once"),
        ("owner = \n", "not valid TOML: Invalid value (at line 1, column 9)"),
        ('#\r\nowner =\xa0"Zoë"', "(at line 2, column 8): found '\\xa0' (no-break space)"),
        ("owner = “Zoë”", "found '“' (left double quotation mark)"),
        (f"```toml\n{CLEAN}```", "(at line 1, column 1): found '`'"),
        (CLEAN.replace("\n", "\r"), "found '\\r' (line end without a line feed)"),
        ('owner = "Zoë"'.encode("latin-1"), "is not UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_place(load, content, message):
    with pytest.raises(BadInput, match=r"config\.toml: .*" + re.escape(message)):
        load(content)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_file_saved_on_windows_reads_the_same(load, encoding):
    assert load(CLEAN.replace("\n", "\r\n").encode(encoding)) == load(CLEAN)


def test_agents_are_found_in_any_letter_case(load):
    assert load(CLEAN).aliases_of(["yams"]) == {"yams": ("jams",)}


def test_only_a_file_that_was_named_must_exist(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))

    assert load_settings(None) == Settings()
    with pytest.raises(BadInput, match="No such file"):
        load_settings(tmp_path / "missing.toml")


def test_the_example_changes_nothing_as_it_stands_and_loads_with_every_line_switched_on(load):
    text = EXAMPLE.read_text()

    assert load(text) == Settings()
    assert load(re.sub(r"^#(?=[\w\[])", "", text, flags=re.MULTILINE)).agents["life_manager"].command


def test_the_example_shows_every_key():
    def keys(kind):
        if isinstance(kind, inspect.StructType):
            return {key for field in kind.fields for key in {field.encode_name} | keys(field.type)}
        inner = getattr(kind, "types", None) or [getattr(kind, "value_type", None)]
        return {key for option in inner if option for key in keys(option)}

    shown = set(
        re.findall(r"\w+", " ".join(re.findall(r"^#?(\w+ =|\[.+\])", EXAMPLE.read_text(), re.MULTILINE)))
    )

    assert keys(inspect.type_info(Settings)) - shown == set()


def test_displays_are_found_in_any_letter_case(load):
    hud = load("[hud.profiles.Monocle]\nwidth = 20\nlines = 3").hud

    assert (hud.profile("monocle").width, hud.profile("G2")) == (20, hud.profile("g2"))
