"""Posts an agent's hook to the server: `hook_client.py BACKEND [EVENT] [--wait]`, with the payload on stdin.

It runs at every step of every agent, so it imports little, and nothing of Termyard's. It always exits with 0, prints
only the server's reply, and spools an event that the server doesn't accept at once.

If Termyard's own Python is removed, it runs on the system's, which may be as old as 3.9.

It waits for the user's answer only if the server says that this won't block the agent, or with `--wait`, which also
waits for a server that is down.
"""

# Importing `json`, `signal` and `socket` would double the run time, so use their C modules.
import _signal as signal  # type: ignore[import-not-found]
import _socket as socket
import os
import sys
import time
from _json import scanstring

POST_SECONDS = 0.25
# This guards against a pipe that never closes, or a disk that hangs.
MAX_RUN_SECONDS = 2
MAX_INPUT_BYTES = 64 * 1024 * 1024
# Payloads carry whole files, and a status needs only their start.
MAX_STRING_LENGTH = 4000
MAX_ITEMS = 50
MAX_EVENT_BYTES = 256 * 1024
# The user may have to approve these, so they are kept whole if possible, and marked if not.
CALL_FIELDS = ("tool_input", "permission", "question")
MAX_CALL_BYTES = 512 * 1024
CUT_MARK = "termyard_cut"
MAX_SPOOLED_EVENTS = 200
WAIT_SECONDS, RETRY_SECONDS = 10, 0.5
PENDING = 202


def clip(value: object) -> object:
    if isinstance(value, str):
        kept = value if len(value) <= MAX_STRING_LENGTH else f"{value[: MAX_STRING_LENGTH - 1]}…"
        return kept.encode(errors="replace").decode()
    if isinstance(value, list):
        return [clip(item) for item in value[:MAX_ITEMS]]
    if isinstance(value, dict):
        return {key: clip(item) for key, item in list(value.items())[:MAX_ITEMS]}
    return value


def read_payload() -> bytes:
    payload = sys.stdin.buffer.read(MAX_INPUT_BYTES)
    if len(payload) <= MAX_STRING_LENGTH and payload.isascii() and b"\\ud" not in payload.lower():
        return payload  # Nothing needs truncating, and there is no lone surrogate.
    import json

    fields = json.loads(payload)
    if not isinstance(fields, dict):
        return json.dumps(clip(fields)).encode()
    call = {name: fields.pop(name) for name in CALL_FIELDS if name in fields}
    kept = {name: clip(value) for name, value in list(fields.items())[:MAX_ITEMS]}
    whole = json.dumps(call, ensure_ascii=False).encode(errors="replace")
    if len(whole) > MAX_CALL_BYTES:
        kept |= {name: clip(value) for name, value in call.items()} | {CUT_MARK: True}
    if len(json.dumps(kept)) > MAX_EVENT_BYTES:
        kept = {name: value for name, value in kept.items() if not isinstance(value, (dict, list))}
    return json.dumps(kept if CUT_MARK in kept else kept | json.loads(whole)).encode()


def read_session(path: str) -> dict[str, str]:
    with open(path, encoding="utf-8") as file:
        text = file.read()
    return {name: scanstring(text.partition(f'"{name}": "')[2], 0)[0] for name in ("id", "token", "socket")}


def post(
    server: socket.socket, session: dict[str, str], origin: dict[str, object], body: bytes, route: str = ""
) -> "tuple[int, bytes] | None":
    """Return the reply's status and body, or None if a retry may help. A 4xx is final."""
    headers = "".join(f"X-Termyard-{name}: {value}\r\n" for name, value in origin.items())
    head = (
        f"POST /hooks/{session['id']}{route} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
        f"Authorization: Bearer {session['token']}\r\n{headers}Content-Length: {len(body)}\r\n\r\n"
    )
    try:
        server.settimeout(WAIT_SECONDS if route else POST_SECONDS)
        server.connect(session["socket"])
        server.sendall(head.encode() + body)
        reply = b"".join(iter(lambda: server.recv(65536), b""))
    except OSError:
        return None
    is_final = reply.startswith((b"HTTP/1.1 2", b"HTTP/1.1 4"))
    return (int(reply[9:12]), reply.partition(b"\r\n\r\n")[2]) if is_final else None


def await_answer(session: dict[str, str], origin: dict[str, object], body: bytes) -> "tuple[int, bytes] | None":
    """Wait for the user's answer while the request is open and the agent lives, across server restarts."""
    signal.alarm(0)
    while os.getppid() == origin["pid"]:
        server = socket.socket(socket.AF_UNIX)
        reply = post(server, session, origin, body, "/wait")
        server.close()
        if reply is None:
            time.sleep(RETRY_SECONDS)
        elif reply[0] != PENDING:
            return reply
    return None


def spool(folder: str, origin: dict[str, object], body: bytes) -> None:
    """Save an event in its own file, which needs no lock, and drop the oldest."""
    import json

    path, event = f"{folder}/{origin['time']:.6f}-{origin['id']}", origin | {"payload": json.loads(body)}
    with open(os.open(f"{path}.draft", os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
        json.dump(event, file)
    os.rename(f"{path}.draft", f"{path}.json")
    for name in sorted(os.listdir(folder))[:-MAX_SPOOLED_EVENTS]:
        os.unlink(f"{folder}/{name}")


def main() -> None:
    origin: dict[str, object] = {"time": time.time(), "id": os.urandom(8).hex(), "pid": os.getppid()}
    origin |= zip(("backend", "event"), (word for word in sys.argv[1:] if word != "--wait"))  # noqa: B905 (not in 3.9)
    session_file = os.environ["TERMYARD_SESSION_FILE"]
    body, session, server = read_payload(), read_session(session_file), socket.socket(socket.AF_UNIX)
    # Spool before closing the socket, so that a slow server finds the event when it sees us hang up.
    if not (reply := post(server, session, origin, body)):
        spool(f"{os.path.dirname(session_file)}/spool", origin, body)
    server.close()
    if reply[0] == PENDING if reply else "--wait" in sys.argv:
        reply = await_answer(session, origin, body)
    if reply and reply[0] == 200 and reply[1] != b"{}":
        sys.stdout.buffer.write(reply[1])
        sys.stdout.flush()


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
    signal.alarm(MAX_RUN_SECONDS)
    try:
        main()
    finally:
        os._exit(0)
