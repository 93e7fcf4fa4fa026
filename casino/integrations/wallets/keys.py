"""The RSA key with which a brand's calls are signed. Here it is the DER of its private half."""

import base64
from functools import cache

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat


def generate() -> bytes:
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    return key.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())


def public_pem(key: bytes) -> str:
    return _loaded(key).public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()


def sign(key: bytes, body: bytes) -> str:
    return base64.b64encode(_loaded(key).sign(body, padding.PKCS1v15(), hashes.SHA256())).decode()


@cache  # there is one key for each brand, or two during a rotation, and all of them are in use
def _loaded(key: bytes) -> rsa.RSAPrivateKey:
    # Validating it would hold up an event loop for a tenth of a second, and we made it ourselves.
    loaded = serialization.load_der_private_key(key, None, unsafe_skip_rsa_key_validation=True)
    assert isinstance(loaded, rsa.RSAPrivateKey)
    return loaded
