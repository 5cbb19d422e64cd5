"""Ed25519 keys, and DSSE envelopes signed with them. `cryptography` is imported only to sign or verify."""

import os
import re
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from doneness.errors import InputError
from doneness.files.reading import read_file
from doneness.model.attestation import Envelope, Signature

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

KEY_VARIABLE = "DONENESS_SIGNING_KEY"
"""Holds the text of a key file, for a CI job that gets its key as a secret."""


class SigningKey:
    def __init__(self, private: "Ed25519PrivateKey", path: Path | None) -> None:
        self._private = private
        self.path = path
        self.public = private.public_key().public_bytes_raw().hex()

    def seal(self, payload_type: str, payload: bytes) -> Envelope:
        signature = Signature(keyid=self.public, sig=self._private.sign(_signed_bytes(payload_type, payload)))
        return Envelope(payload_type, payload, (signature,))


def key_folder() -> Path:
    """A sandbox hides this folder from the project's code."""
    from platformdirs import user_config_path

    return user_config_path("doneness") / "keys"


def key_path(name: str) -> Path:
    if not re.fullmatch(r"\w[\w.@+ -]{0,99}", name):
        raise InputError(f"{name!r} cannot name a key; use letters, digits, spaces and . @ + - _")
    return key_folder() / f"{name}.pem"


def create_key(name: str) -> SigningKey:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    path, private = key_path(name), Ed25519PrivateKey.generate()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(private.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    except BaseException:
        path.unlink()  # An empty key would hold the name for good.
        raise
    return SigningKey(private, path)


def load_key(name_or_path: str | None = None) -> SigningKey:
    """With no name: the key in the environment, or the only one in the key folder."""
    if name_or_path is None and (text := os.environ.get(KEY_VARIABLE)):
        return SigningKey(_parse(text.encode(), KEY_VARIABLE), None)
    if name_or_path is None:
        path = _only_key()
    else:
        is_path = os.sep in name_or_path or name_or_path.endswith(".pem")
        path = Path(name_or_path) if is_path else key_path(name_or_path)
    if not path.is_file():
        raise InputError(f"there is no key {path}; make one with: doneness attest key NAME")
    return SigningKey(_parse(read_file(path).removeprefix(BOM_UTF8), str(path)), path)


def signers(envelope: Envelope) -> list[str]:
    """The public keys that signed it. In DSSE each signature stands alone, so another tool's is passed over."""
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    signed = _signed_bytes(envelope.payload_type, envelope.payload)
    keys = []
    for signature in envelope.signatures:
        with suppress(InvalidSignature, ValueError):
            public = bytes.fromhex(signature.keyid)
            Ed25519PublicKey.from_public_bytes(public).verify(signature.sig, signed)
            keys.append(public.hex())
    return keys


def _signed_bytes(payload_type: str, payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    kind = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)


def _only_key() -> Path:
    paths = sorted(key_folder().glob("*.pem"))
    if not paths:
        raise InputError("there is no key to sign with; make one with: doneness attest key NAME")
    if len(paths) > 1:
        raise InputError(f"there are several keys ({', '.join(path.stem for path in paths)}); choose one with --key.")
    return paths[0]


def _parse(data: bytes, origin: str) -> "Ed25519PrivateKey":
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    try:
        private = load_pem_private_key(data, password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        private = None
    if not isinstance(private, Ed25519PrivateKey):
        raise InputError(f"{origin} is not an unencrypted Ed25519 key in PEM; make one with: doneness attest key NAME")
    return private
