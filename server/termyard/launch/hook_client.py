"""The program that an agent's hooks run: `hook_client.py BACKEND [EVENT]`, with the payload on stdin.

It runs at every step of every agent, so it imports little and nothing of Termyard's. It prints nothing, always exits
with 0, and leaves what the server doesn't take at once in the session's spool.
"""

import json
import os
import signal
import socket
import sys
import time

PATIENCE_SECONDS = 0.25
# For a pipe that never closes, or a disk that hangs.
LIFE_SECONDS = 2
MAX_INPUT_BYTES = 64 * 1024 * 1024
# Payloads carry whole files, and a status needs only their start.
MAX_STRING_LENGTH = 2000
MAX_ITEMS = 50
MAX_EVENT_BYTES = 256 * 1024
MAX_SPOOLED_EVENTS = 200


def clip(value: object) -> object:
    if isinstance(value, str):
        return value[:MAX_STRING_LENGTH].encode(errors="replace").decode()
    if isinstance(value, list):
        return [clip(item) for item in value[:MAX_ITEMS]]
    if isinstance(value, dict):
        return {key: clip(item) for key, item in list(value.items())[:MAX_ITEMS]}
    return value


def post(server: socket.socket, session: dict[str, str], origin: dict[str, object], body: bytes) -> bool:
    """Whether the server has dealt with the event. Sending a refused one again would not help."""
    headers = "".join(f"X-Termyard-{name}: {value}\r\n" for name, value in origin.items())
    head = (
        f"POST /hooks/{session['id']} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {session['token']}\r\n"
        f"{headers}Content-Length: {len(body)}\r\n\r\n"
    )
    try:
        server.settimeout(PATIENCE_SECONDS)
        server.connect(session["socket"])
        server.sendall(head.encode() + body)
        return server.recv(1024).startswith((b"HTTP/1.1 2", b"HTTP/1.1 4"))
    except OSError:
        return False


def spool(folder: str, event: dict[str, object]) -> None:
    """One file for each event, so that neither side needs a lock. The newest decide the status, so the oldest go."""
    path = f"{folder}/{event['time']:.6f}-{event['id']}"
    with open(os.open(f"{path}.draft", os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
        json.dump(event, file)
    os.rename(f"{path}.draft", f"{path}.json")
    for name in sorted(os.listdir(folder))[:-MAX_SPOOLED_EVENTS]:
        os.unlink(f"{folder}/{name}")


def main() -> None:
    origin: dict[str, object] = {"time": time.time(), "id": os.urandom(8).hex(), "pid": os.getppid()}
    origin |= zip(("backend", "event"), sys.argv[1:], strict=False)
    payload = clip(json.loads(sys.stdin.buffer.read(MAX_INPUT_BYTES)))
    if len(json.dumps(payload)) > MAX_EVENT_BYTES and isinstance(payload, dict):
        payload = {key: value for key, value in payload.items() if not isinstance(value, dict | list)}
    session_file = os.environ["TERMYARD_SESSION_FILE"]
    with open(session_file, "rb") as file, socket.socket(socket.AF_UNIX) as server:
        # Spooled before the socket closes: a slow server that sees us hang up then finds the event there.
        if not post(server, json.load(file), origin, json.dumps(payload).encode()):
            spool(f"{os.path.dirname(session_file)}/spool", origin | {"payload": payload})


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
    signal.alarm(LIFE_SECONDS)
    try:
        main()
    finally:
        os._exit(0)
