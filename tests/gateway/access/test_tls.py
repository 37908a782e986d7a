import socket
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from gateway.access import tls
from gateway.access.addresses import Listeners, outside_hosts
from gateway.base.errors import BadInput
from gateway.settings.tables import HttpsSettings

NOW = datetime.now(UTC)


@pytest.fixture
def network(monkeypatch):
    cards = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "tun0": "10.8.0.2", "en0": "192.168.1.20"}
    cards |= {"en1": "169.254.3.3", "unplugged": "192.168.9.9"}
    addresses = {name: [SimpleNamespace(family=socket.AF_INET, address=at)] for name, at in cards.items()}
    monkeypatch.setattr("psutil.net_if_addrs", lambda: addresses)
    monkeypatch.setattr(
        "psutil.net_if_stats", lambda: {n: SimpleNamespace(isup=n != "unplugged") for n in cards}
    )


def test_the_home_network_comes_first_and_bridges_are_left_out(network):
    assert outside_hosts("0.0.0.0") == ["192.168.1.20", "10.8.0.2"]
    assert outside_hosts("10.8.0.2") == ["10.8.0.2"]
    assert outside_hosts("127.0.0.1") == outside_hosts("::1") == []


def test_a_made_certificate_is_private_and_keeps_no_key_that_could_sign_another(tmp_path, network):
    _, made = tls.prepare(HttpsSettings(), "0.0.0.0", tmp_path)

    [file] = tmp_path.iterdir()
    assert file.stat().st_mode & 0o077 == 0
    assert file.read_text().count("BEGIN PRIVATE KEY") == 1
    assert b"PRIVATE" not in made.authority
    assert made.names[:2] == ("192.168.1.20", "10.8.0.2")
    found = Listeners(None, secure=("0.0.0.0", 8472), certificate=made).addresses()
    assert (found.https[0], found.fingerprint) == ("https://192.168.1.20:8472", made.fingerprint)


@pytest.mark.parametrize(
    ("hosts", "days", "kept"),
    [
        (["192.168.1.20", "10.8.0.2"], 700, True),
        ([], 0, True),
        (["192.168.1.21"], 0, False),
        (["192.168.1.20"], 780, False),
    ],
)
def test_it_is_made_again_only_for_a_new_address_or_old_age(tmp_path, hosts, days, kept):
    _, first = tls.own(tmp_path / "pem", ["192.168.1.20"], NOW)
    _, second = tls.own(tmp_path / "pem", hosts, NOW + timedelta(days=days))

    assert (first == second) is kept


def test_a_damaged_one_is_replaced(tmp_path):
    (tmp_path / "pem").write_text("half a fi")

    assert "localhost" in tls.own(tmp_path / "pem", [], NOW)[1].names


def test_the_users_own_certificate_gives_the_address(tmp_path):
    key, mark, chain = tls.make(["*.box.example", "box.example"], NOW).partition(b"-----BEGIN CERTIFICATE")
    (tmp_path / "key").write_bytes(key)
    (tmp_path / "crt").write_bytes(mark + chain)
    settings = HttpsSettings(certificate=str(tmp_path / "crt"), key=str(tmp_path / "key"))

    found = Listeners(
        None, secure=("0.0.0.0", 443), certificate=tls.prepare(settings, "0.0.0.0", tmp_path)[1]
    )

    assert (found.addresses().https, found.addresses().fingerprint) == (["https://box.example:443"], None)


@pytest.mark.parametrize(
    ("certificate", "key", "cause"),
    [
        ("missing", None, "No such file"),
        ("junk", None, "expected PEM"),
        ("one", "other", "the certificate's own key"),
        (None, "one", "add --certificate"),
    ],
)
def test_an_unusable_certificate_is_refused_with_its_cause(tmp_path, certificate, key, cause):
    (tmp_path / "junk").write_text("junk")
    for name in ("one", "other"):
        (tmp_path / name).write_bytes(tls.make([name], NOW))
    settings = HttpsSettings(
        certificate=certificate and str(tmp_path / certificate), key=key and str(tmp_path / key)
    )

    with pytest.raises(BadInput, match=cause):
        tls.prepare(settings, "127.0.0.1", tmp_path)
