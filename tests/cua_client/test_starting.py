import subprocess
import sys
from pathlib import Path

import pytest

from cua_client import Desktop, DriverSettings, DriverUnavailable, launch


@pytest.mark.parametrize(
    ("settings", "code", "words"),
    [
        (DriverSettings(command=("no-such-driver",)), "driver_missing", "no-such-driver"),
        (DriverSettings(command=("sh", "-c", "echo hi; echo no route >&2")), "driver_failed", "no route"),
        (DriverSettings(env={"DISPLAY": "", "WAYLAND_DISPLAY": ""}), "no_display", "DISPLAY"),
    ],
)
async def test_a_driver_that_cannot_work_says_why(tmp_path, monkeypatch, settings, code, words):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={tmp_path}/none")
    desktop = Desktop(settings, tmp_path)
    assert desktop.problem is None
    with pytest.raises(DriverUnavailable, match=words) as failure:
        await desktop.screenshot()
    assert failure.value.code == code
    assert words in desktop.problem
    assert not desktop.running
    await desktop.close()


def test_the_package_imports_without_the_driver_and_says_how_to_get_it():
    script = """
import pathlib, sys
sys.modules["cua_driver"] = None
import cua_client
print(sorted({"gateway", "hud", "relay", "memory", "mcp", "numpy"} & sys.modules.keys()))
cua_client.Desktop(cua_client.DriverSettings(), pathlib.Path()).check_installed()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert done.stdout == "[]\n"
    assert "pip install --editable '.[cua]'" in done.stderr


def test_the_driver_and_its_browser_inherit_no_secret(monkeypatch):
    monkeypatch.setenv("MURMUX_TOKEN", "invented")
    monkeypatch.setenv("DISPLAY", ":7")
    env = launch.environment(DriverSettings(env={"DO_NOT_TRACK": "0"}), Path("profiles"))
    assert "MURMUX_TOKEN" not in env
    assert (env["DISPLAY"], env["DO_NOT_TRACK"]) == (":7", "1")


def test_a_tilde_in_the_drivers_program_or_environment_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    settings = DriverSettings(command=("~/bin/ssh", "~/driver"), env={"XAUTHORITY": "~/.Xauthority"})

    assert launch.command(settings) == (f"{tmp_path}/bin/ssh", "~/driver")
    assert launch.environment(settings, tmp_path)["XAUTHORITY"] == f"{tmp_path}/.Xauthority"
