import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from gateway.base.folders import write_whole


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize(("options", "mode"), [({}, 0o600), ({"mode": 0o666}, 0o644)])
def test_a_file_is_private_unless_its_writer_says_otherwise(tmp_path, usual_umask, options, mode):
    path = tmp_path / "token"
    path.write_bytes(b"old")

    write_whole(path, b"new", **options)

    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", mode)
    assert list(tmp_path.iterdir()) == [path]


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    path = tmp_path / "token"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)

    with pytest.raises(OSError, match="No space"):
        write_whole(path, b"new")

    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


def test_writers_at_the_same_time_never_mix_their_contents(tmp_path):
    path, contents = tmp_path / "answer.txt", [bytes([number]) * 200_000 for number in range(40)]

    def write_and_read(content):
        write_whole(path, content, sync=False)
        return path.read_bytes()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_and_read, contents)) <= set(contents)
