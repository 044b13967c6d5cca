"""Fakes on loopback that receive alerts: ntfy, a push service, and a subscribed browser."""

import base64
import json
import secrets
import threading
import time
from dataclasses import dataclass
from email.header import decode_header, make_header
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tests.support.wait import wait_until


@dataclass
class Post:
    path: str
    headers: Message
    body: bytes
    at: float

    @property
    def title(self):
        return str(make_header(decode_header(self.headers["Title"])))


DROP = "drop the connection"


class RoomyServer(ThreadingHTTPServer):
    # An alert goes to every browser at once, and the default of 5 can lose a connection.
    request_queue_size = 128


class AlertReceiver:
    """An HTTP server that records each POST and answers with `status`. If that is None, it never answers.

    The `script` comes first, with one step for each post: a status, a status and headers, or DROP.
    """

    def __init__(self, *script, port=0):
        self.script = list(script)
        self.posts = []
        self.status = 201
        closing = self._closing = threading.Event()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                step = receiver.script.pop(0) if receiver.script else receiver.status
                status, headers = step if isinstance(step, tuple) else (step, {})
                body = self.rfile.read(int(self.headers["Content-Length"]))
                receiver.posts.append(Post(self.path, self.headers, body, time.monotonic()))
                if status is None:
                    closing.wait()
                if status in (None, DROP):
                    return
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.send_header("Location", "/elsewhere")
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = RoomyServer(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def wait_for(self, count, timeout=20):
        wait_until(lambda: len(self.posts) >= count, timeout, explain=lambda: str(self.texts()))
        return self.posts[count - 1]

    def texts(self):
        return [post.body.decode(errors="replace") for post in self.posts]


class PushSubscriber:
    """A browser's end of Web Push. It shares no code with the libraries that the server sends with."""

    def __init__(self, endpoint):
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._point = self._key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        self._auth = secrets.token_bytes(16)
        self.subscription = {"endpoint": endpoint, "keys": {"p256dh": encode(self._point), "auth": encode(self._auth)}}

    def decrypt(self, post):
        """Decrypts a push, following RFC 8291."""
        assert post.headers["Content-Encoding"] == "aes128gcm"
        salt, sender, record = post.body[:16], post.body[21:86], post.body[86:]
        shared = self._key.exchange(ec.ECDH(), _public_key(sender))
        material = HKDF(SHA256(), 32, self._auth, b"WebPush: info\0" + self._point + sender).derive(shared)
        key = HKDF(SHA256(), 16, salt, b"Content-Encoding: aes128gcm\0").derive(material)
        nonce = HKDF(SHA256(), 12, salt, b"Content-Encoding: nonce\0").derive(material)
        text = AESGCM(key).decrypt(nonce, record, None).rstrip(b"\0")
        assert text.endswith(b"\x02")
        return json.loads(text[:-1])


def verified_claims(post, server_key):
    """Returns the VAPID header's claims, after checking that `server_key` signed them and they are current.

    RFC 8292.
    """
    scheme, _, rest = post.headers["Authorization"].partition(" ")
    fields = dict(field.strip().split("=", 1) for field in rest.split(","))
    assert (scheme, fields["k"]) == ("vapid", server_key)
    header, claims, signature = fields["t"].split(".")
    assert json.loads(decode(header))["alg"] == "ES256"
    raw = decode(signature)
    der = encode_dss_signature(int.from_bytes(raw[:32]), int.from_bytes(raw[32:]))
    _public_key(decode(server_key)).verify(der, f"{header}.{claims}".encode(), ec.ECDSA(SHA256()))
    claims = json.loads(decode(claims))
    assert time.time() < claims["exp"] < time.time() + 24 * 3600
    return claims


def encode(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def decode(text):
    return base64.urlsafe_b64decode(text + "==")


def _public_key(point):
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
