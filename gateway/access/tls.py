"""The certificate for HTTPS: the user's own, or one made here. Every call blocks."""

import ipaddress
import socket
import ssl
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from gateway.access.addresses import Certificate, outside_hosts
from gateway.base.errors import BadInput, Unavailable
from gateway.base.folders import write_whole
from gateway.settings.tables import HttpsSettings

# iOS refuses a server certificate that lasts longer than 825 days.
LIFE = timedelta(days=800)
RENEW_BEFORE = timedelta(days=30)


def prepare(settings: HttpsSettings, bound: str, folder: Path) -> tuple[ssl.SSLContext, Certificate]:
    if settings.certificate:
        return given(Path(settings.certificate), Path(settings.key) if settings.key else None)
    if settings.key:
        raise BadInput("bad_certificate", "a key was given without its certificate: add --certificate")
    return own(folder / "https.pem", outside_hosts(bound), datetime.now(UTC))


def given(certificate: Path, key: Path | None) -> tuple[ssl.SSLContext, Certificate]:
    """With no `key`, the certificate's file holds it too."""
    certificate, key = certificate.expanduser(), key and key.expanduser()
    try:
        return _context(certificate, key), _describe(_chain(certificate)[0], None)
    except (OSError, ValueError) as error:
        files = f"{certificate} with the key {key}" if key else f"{certificate} with no --key"
        cause = "expected PEM files, and the certificate's own key with no passphrase"
        if isinstance(error, OSError) and not isinstance(error, ssl.SSLError):
            cause = error.strerror or cause
        raise BadInput("bad_certificate", f"cannot use the certificate {files}: {cause}") from error


def expiry(certificate: Path) -> datetime:
    return _chain(certificate.expanduser())[0].not_valid_after_utc


def own(path: Path, hosts: Sequence[str], now: datetime) -> tuple[ssl.SSLContext, Certificate]:
    """Kept for as long as it is good for the first host, since phones must accept a new one again."""
    try:
        leaf, authority = _chain(path)
        if leaf.not_valid_after_utc - now > RENEW_BEFORE and set(hosts[:1]) <= set(_names(leaf)):
            return _context(path, None), _describe(leaf, authority)
    except (OSError, ValueError):
        pass
    name = socket.gethostname().partition(".")[0].lower()
    local = [name, f"{name}.local"] if name and name.isascii() else []
    try:
        write_whole(path, make([*hosts, *local, "localhost", "127.0.0.1"], now))
    except OSError as error:
        raise Unavailable("bad_certificate", f"cannot write {path}: {error.strerror}") from error
    return _context(path, None), _describe(*_chain(path))


def make(hosts: Sequence[str], now: datetime) -> bytes:
    """PEM of a key, its certificate, and the authority that signed it.

    The authority's key is thrown away, so a phone that trusts it trusts this one certificate and no other.
    """
    signer, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    issuer = _name(f"murmux authority {now:%Y-%m-%d %H:%M}")

    def begin(subject: x509.Name, owner: ec.EllipticCurvePrivateKey, *, ca: bool) -> x509.CertificateBuilder:
        usage = x509.KeyUsage(not ca, False, False, False, False, ca, ca, False, False)
        return (
            x509.CertificateBuilder(issuer, subject, owner.public_key(), x509.random_serial_number())
            .not_valid_before(now - timedelta(days=1))
            .not_valid_after(now + LIFE)
            .add_extension(x509.BasicConstraints(ca=ca, path_length=0 if ca else None), critical=True)
            .add_extension(usage, critical=True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(owner.public_key()), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), False)
        )

    leaf = (
        begin(_name("murmux"), key, ca=False)
        .add_extension(
            x509.SubjectAlternativeName([_alternative(host) for host in dict.fromkeys(hosts)]), False
        )
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
    )
    chain = (builder.sign(signer, hashes.SHA256()) for builder in (leaf, begin(issuer, signer, ca=True)))
    secret = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    return secret + b"".join(certificate.public_bytes(Encoding.PEM) for certificate in chain)


def _context(certificate: Path, key: Path | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    # An empty passphrase, or else OpenSSL would ask for one on the terminal.
    context.load_cert_chain(certificate, key, password="")
    return context


def _chain(path: Path) -> list[x509.Certificate]:
    return x509.load_pem_x509_certificates(path.read_bytes())


def _describe(leaf: x509.Certificate, authority: x509.Certificate | None = None) -> Certificate:
    fingerprint = leaf.fingerprint(hashes.SHA256()).hex(":").upper()
    return Certificate(_names(leaf), fingerprint, authority.public_bytes(Encoding.PEM) if authority else None)


def _names(leaf: x509.Certificate) -> tuple[str, ...]:
    try:
        names = leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except x509.ExtensionNotFound:
        return ()
    return tuple(str(name.value) for name in names if isinstance(name, x509.DNSName | x509.IPAddress))


def _name(common: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common)])


def _alternative(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
