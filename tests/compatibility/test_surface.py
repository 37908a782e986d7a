"""Routes, events, frames and commands may grow, and never break."""

import copy
import json
from functools import reduce
from operator import getitem

import pytest

from tests.compatibility.surface import SNAPSHOT, breaking_changes, current

RELEASED = json.loads(SNAPSHOT.read_text())
PATHS, SCHEMAS = ("openapi", "paths"), ("openapi", "components", "schemas")
GONE = object()


def changed(*place, to):
    surface = copy.deepcopy(RELEASED)
    holder = reduce(getitem, place[:-1], surface)
    if to is GONE:
        del holder[place[-1]]
    else:
        holder[place[-1]] = to(holder[place[-1]]) if callable(to) else to
    return surface


def test_nothing_released_is_broken():
    assert breaking_changes(RELEASED, current()) == []


@pytest.mark.parametrize(
    ("place", "to", "told"),
    [
        ((*PATHS, "/api/answer"), GONE, "GET /api/answer: removed"),
        ((*SCHEMAS, "Turn", "properties", "summary"), GONE, "summary: removed"),
        ((*SCHEMAS, "Turn", "properties", "id"), {"type": "integer"}, "id: retyped"),
        ((*SCHEMAS, "Turn", "properties", "id"), {"type": ["string", "null"]}, "id: retyped"),
        ((*SCHEMAS, "Turn", "required"), [], "id: no longer always there"),
        ((*SCHEMAS, "Outcome", "enum"), lambda values: values[1:], "= answered: removed"),
        ((*SCHEMAS, "Note", "required"), ["text", "id"], "id: newly required"),
        ((*SCHEMAS, "Note", "properties", "text", "maxLength"), 10, "text: a tighter maxLength"),
        ((*SCHEMAS, "Event", "discriminator", "mapping", "alert"), GONE, "Event > alert: removed"),
        ((*SCHEMAS, "Start", "properties", "rate"), {"type": "string"}, "start > rate: retyped"),
        ((*SCHEMAS, "View", "properties", "lines", "items"), {"type": "object"}, "lines > each: retyped"),
        (("commands", "murmux up"), GONE, "murmux up: removed"),
        (("commands", "murmux serve", "--port"), GONE, "--port: removed"),
        (("commands", "murmux serve", "--key"), {"type": "text", "required": True}, "--key: newly required"),
    ],
)
def test_a_breaking_change_is_named(place, to, told):
    assert told in "\n".join(breaking_changes(RELEASED, changed(*place, to=to)))


@pytest.mark.parametrize(
    ("place", "to"),
    [
        ((*PATHS, "/api/new"), RELEASED["openapi"]["paths"]["/api/voice/ask"]),
        ((*SCHEMAS, "Turn", "properties", "new"), {"type": "string"}),
        ((*SCHEMAS, "Note", "properties", "new"), {"type": "string"}),
        ((*SCHEMAS, "Note", "required"), []),
        ((*SCHEMAS, "Outcome", "enum"), lambda values: [*values, "new"]),
        ((*SCHEMAS, "ClientFrame", "discriminator", "mapping", "new"), "#/components/schemas/Text"),
        (("commands", "murmux new"), {"argument 1": {"type": "text", "required": True}}),
        (("commands", "murmux serve", "--new"), {"type": "flag", "required": False}),
    ],
)
def test_an_addition_breaks_nothing(place, to):
    assert breaking_changes(RELEASED, changed(*place, to=to)) == []
