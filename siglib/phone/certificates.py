"""The guest server's certificate: the one that the presenter gave, or else a self-signed one."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from ipaddress import IPv4Address
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from siglib.errors import InputError

CERTIFICATE_VARIABLE, KEY_VARIABLE = "SIGLIB_PHONE_CERT", "SIGLIB_PHONE_KEY"
VALID_DAYS = 365


@dataclass(frozen=True)
class Certificate:
    chain: bytes  # PEM, the server's own first
    key: bytes
    generated: bool

    @property
    def fingerprint(self) -> str:
        return x509.load_pem_x509_certificate(self.chain).fingerprint(hashes.SHA256()).hex(" ").upper()

    def host(self, address: IPv4Address) -> str:
        """What a link has to say for a browser to accept the certificate."""
        for extension in x509.load_pem_x509_certificate(self.chain).extensions:
            names = extension.value
            if isinstance(names, x509.SubjectAlternativeName) and x509.IPAddress(address) not in names:
                return next((name for name in names.get_values_for_type(x509.DNSName) if "*" not in name), str(address))
        return str(address)


def given_certificate() -> Certificate | None:
    """Raises InputError if it cannot be used. The key may lie in the certificate's own file."""
    chain_path, key_path = os.environ.get(CERTIFICATE_VARIABLE), os.environ.get(KEY_VARIABLE)
    if not chain_path:
        if key_path:
            raise InputError("A key for the phone's server was given without its certificate.")
        return None
    try:
        chain, key = Path(chain_path).read_bytes(), Path(key_path or chain_path).read_bytes()
        fits = (
            x509.load_pem_x509_certificate(chain).public_key()
            == serialization.load_pem_private_key(key, None).public_key()
        )
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read ({error.strerror}).") from error
    except (ValueError, TypeError, UnsupportedAlgorithm) as error:
        raise InputError("The phone's server needs a certificate and its key as PEM, with no password.") from error
    if not fits:
        raise InputError(f"The key does not belong to the certificate {chain_path}.")
    return Certificate(chain, key, generated=False)


@cache  # a phone that has accepted it is not asked again while the dashboard runs
def generated_certificate(address: IPv4Address) -> Certificate:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Siglib signing pad")])
    start, end = now - timedelta(days=1), now + timedelta(days=VALID_DAYS)  # a phone's clock may be behind
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), start, end)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(address)]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return Certificate(certificate.public_bytes(pem), secret, generated=True)
