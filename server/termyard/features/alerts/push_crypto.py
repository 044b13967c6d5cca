"""Signs and encrypts Web Push messages. It is slow to import and blocks, so it loads on demand and runs in a thread."""

import time
from functools import lru_cache
from pathlib import Path

import http_ece
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from py_vapid import Vapid02, VapidException
from py_vapid.utils import b64urldecode, b64urlencode

from termyard.model.errors import Invalid, Unavailable
from termyard.store.files import write_private

# Push services refuse more than a day, by their own clocks.
SIGNATURE_SECONDS = 12 * 3600
# Apple asks that a signature be renewed no more than about once an hour.
RENEWAL_SECONDS = 2 * 3600
KEPT_SIGNATURES = 32
AUTH_SECRET_BYTES = 16


class WebPushCrypto:
    def __init__(self, key_file: Path) -> None:
        try:
            if not key_file.exists():
                fresh = Vapid02()
                fresh.generate_keys()
                write_private(key_file, fresh.private_pem().decode(), durable=True)
            self._vapid = Vapid02(Vapid02.from_pem(key_file.read_bytes()).private_key, conf={"no-strict": True})
            point = self._vapid.public_key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        except OSError as error:
            raise Unavailable(f"The push key {key_file} can't be used: {error.strerror}.", code="storage") from None
        except (ValueError, VapidException):
            raise Unavailable(f"The push key {key_file} is damaged. Delete it for a new one.", code="storage") from None
        self.public_key: str = b64urlencode(point)

    def authorization(self, push_origin: str, contact: str) -> str:
        """Return a VAPID header, as in RFC 8292."""
        renewed_at = int(time.time()) // RENEWAL_SECONDS * RENEWAL_SECONDS
        try:
            return _sign(self._vapid, push_origin, contact, renewed_at + SIGNATURE_SECONDS)
        except VapidException:
            raise Invalid("The endpoint's host must be a name or an IPv4 address.") from None

    def encrypt(self, message: bytes, p256dh: str, auth: str) -> bytes:
        """Encrypt a message for one subscriber, as in RFC 8291."""
        try:
            receiver, secret = b64urldecode(p256dh.encode()), b64urldecode(auth.encode())
            if len(secret) == AUTH_SECRET_BYTES:
                once = ec.generate_private_key(ec.SECP256R1())
                return bytes(http_ece.encrypt(message, private_key=once, dh=receiver, auth_secret=secret))
        except (ValueError, http_ece.ECEException):
            pass
        raise Invalid("The keys must be a P-256 point and a secret of 16 bytes, in base64url.")


@lru_cache(KEPT_SIGNATURES)
def _sign(vapid: Vapid02, push_origin: str, contact: str, expires_at: int) -> str:
    return str(vapid.sign({"aud": push_origin, "sub": contact, "exp": expires_at})["Authorization"])
