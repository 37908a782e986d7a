"""An installed murmux has all that it needs at run time, away from the checkout."""

import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from gateway.demo.fleet import RECORDING
from tests.support.agents import start_agent
from tests.support.gateway import Gateway

ROOT = Path(__file__).parents[1]
PACKAGES = ("cua_client", "gateway", "hud", "memory", "relay")
ONLY_FOR_LINT = ("gateway/web/*.json", "gateway/web/types/*")


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=150, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_packages(wheel):
    files = {
        str(path.relative_to(ROOT))
        for package in PACKAGES
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not any(map(path.match, ONLY_FOR_LINT))
    }

    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == files


@pytest.mark.agents
@pytest.mark.whisper
def test_the_installed_wheel_runs_the_main_job(wheel, tmp_path, tmux, model):
    venv.create(tmp_path, symlinks=True)
    python = tmp_path / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel)
    # The libraries are borrowed. A folder added this way does not bring the editable install with it.
    (packages,) = tmp_path.glob("lib/python*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    assert run(python, "-c", "import gateway; print(gateway.__file__)", cwd=tmp_path).startswith(
        str(packages)
    )
    start_agent("claude", tmux, model, "yams")
    model.script("All 42 tests pass.")

    with Gateway(tmux, command=[tmp_path / "bin" / "murmux"]) as gateway:
        gateway.agent("yams", state="idle")
        said = gateway.run("say", RECORDING)

    assert said.stdout.splitlines()[-1] == "yams: now done. it said: All 42 tests pass."
