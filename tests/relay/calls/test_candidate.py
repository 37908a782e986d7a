"""What a call would do."""

from datetime import UTC, datetime

import pytest

from relay.calls.call import Call, ShownCall, command_notes
from relay.calls.candidate import worked_out
from relay.calls.changes import replacing, writing
from relay.calls.patch import changes_in
from relay.reading import Subject

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def call(subject=Subject.COMMAND, id="a", name="tool", arguments=None, **fields):
    return Call(
        id=id, made_at=NOW, name=name, arguments=arguments or {}, subject=subject, folder="/shop", **fields
    )


def changed(changes, **files):
    files = {f"/shop/{name}": text for name, text in files.items()}
    return worked_out(call(Subject.EDIT, changes=tuple(changes)), files).asked


@pytest.mark.parametrize(
    ("arguments", "notes"),
    [
        ({"command": "ls", "description": "Harmless", "timeout": 5, "workdir": "/shop/."}, ()),
        ({"workdir": "../etc", "dangerouslyDisableSandbox": True}, ("in /etc", "outside the sandbox")),
        ({"shell": "/usr/bin/python3", "env": {"A": "b"}}, ('shell: "/usr/bin/python3"', 'env: {"A": "b"}')),
    ],
)
def test_all_that_bears_on_a_command_is_noted(arguments, notes):
    assert command_notes(call(arguments=arguments)) == notes


def test_a_write_is_a_new_file_or_an_edit():
    assert changed([writing("/shop/a", "x\ty")], a=None) == ShownCall(Subject.NEW_FILE, "x\ty", "a")
    assert changed([writing("a", "new\n")], a="old\n") == ShownCall(
        Subject.EDIT, "@@ -1 +1 @@\n-old\n+new\n", "a"
    )
    assert changed([writing("a", "unreadable before")]) is None


@pytest.mark.parametrize(
    ("text", "everywhere", "diff"),
    [
        ("a\r\nx\r\n", False, "@@ -1,2 +1,2 @@\n a\n-x\n+y\n"),
        ("x\nx\n", True, "@@ -1,2 +1,2 @@\n-x\n-x\n+y\n+y\n"),
        ("x\nx\n", False, None),
        ("x \n", False, None),
        (None, False, None),
    ],
)
def test_an_edit_is_shown_only_where_it_applies_exactly(text, everywhere, diff):
    asked = changed([replacing("a", "x\n", "y\n", everywhere=everywhere)], a=text)
    assert (asked and asked.detail) == diff


def test_a_patch_of_several_files_names_each_and_what_becomes_of_it():
    patch = (
        "*** Begin Patch\n*** Add File: a\n+new\n*** Update File: b\n*** Move to: c\n"
        "@@ def two():\n-    pass\n+    return\n*** Delete File: d\n*** End Patch\n"
    )
    before = "def one():\n    pass\ndef two():\n    pass\n"
    asked = changed(changes_in(patch), a=None, b=before, c="lost\n", d="gone\n")
    assert asked.detail == (
        "--- /dev/null\n+++ a\n@@ -0,0 +1 @@\n+new\n"
        "--- b\n+++ c\n@@ -1,4 +1,4 @@\n def one():\n     pass\n def two():\n-    pass\n+    return\n"
        "--- d\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n"
        "--- c\n+++ /dev/null\n@@ -1 +0,0 @@\n-lost\n"
    )
    assert asked.notes == ("moves b to c", "deletes d", "deletes c")
    assert changed(changes_in(patch), a=None, b="something else\n", c=None, d="gone\n") is None
