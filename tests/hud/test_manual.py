"""docs/hud.md shows what the code does."""

import re
import tomllib
from pathlib import Path

import msgspec

from hud import PROFILES, HudSettings, fold

PAGE = (Path(__file__).parents[2] / "docs" / "hud.md").read_text(encoding="utf-8")


def test_the_folding_examples():
    examples = dict(re.findall(r"^\| `([^`]+)` \| `([^`]+)` \|$", PAGE, re.MULTILINE))
    assert examples
    assert {text: fold(text) for text in examples} == examples


def test_the_table_of_profiles():
    rows = re.findall(r"^\| `(\w+)` \| (\d+) [^|]+\| (\d+) \|", PAGE, re.MULTILINE)
    assert rows == [(name, str(profile.width), str(profile.lines)) for name, profile in PROFILES.items()]


def test_the_example_profile_loads():
    example = tomllib.loads(re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1])
    assert msgspec.convert(example["hud"], HudSettings).profile("visor").measure("mix") == 32
