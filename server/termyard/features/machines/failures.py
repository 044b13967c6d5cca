"""Says why a machine is offline, from what ssh has printed, and how soon to try again."""

import re
import shlex

FIRST_RETRY_SECONDS = 1
# A try that doesn't get as far as a login costs the machine nothing.
NETWORK_RETRY_SECONDS = 10
SLOWEST_RETRY_SECONDS = 300
# fail2ban bans five failed logins in ten minutes, and one try at a jump host can count as three.
LOGIN_RETRY_SECONDS = 900

SHOWN_LINES, MAX_LINE_LENGTH = 2, 300
# ssh ends with this when its jump host or proxy has failed. The cause is on the lines before.
PROXY_CLOSED = re.compile(r"Connection closed by UNKNOWN port")
NOISE = re.compile(r"debug\d: |OpenSSH_|Authenticated to |Transferred: |Bytes per second|stdio forwarding|@@@")
HANDSHAKE_CLOSED = re.compile(r"(kex|ssh)_exchange_identification: Connection closed")

LOG_IN = "`ssh {host}` must log in without asking anything. Try it in a shell."
FIX_CONFIG = "Correct your ssh config, until `ssh {host}` logs in."
# The failures that no retry can mend. The first pattern that matches gives the reason, so causes precede their effects.
LASTING_FAILURES = {
    r"Host key for \S+ has changed|.* host key for \S+ is marked as revoked": (
        "Find out why before you trust it. `ssh {host}` shows the new key, and how to remove the old one."
    ),
    r"Host key verification failed": "Run `ssh {host}` in a shell, and accept the host key if it is the right one.",
    r"Permissions \d+ for .* are too open": "Make the key private with `chmod 600`.",
    r"(\S+: )?Permission denied \(.*|Received disconnect .* Too many authentication failures": LOG_IN,
    r"Unable to negotiate with [^:]*: no matching [\w ]+|Bad server host key: .*": FIX_CONFIG,
    r"channel \d+: open failed: administratively prohibited": "Its sshd must allow `AllowTcpForwarding`.",
    r"\S+:? line \d+: .*|Bad owner or permissions on .*|Can't open user config file .*|jumphost loop .*": FIX_CONFIG,
    r".*: (command )?not found(: \S+)?$": FIX_CONFIG,
}


class Unreachable(Exception):
    """Why a machine is offline. A failure with a `remedy` lasts until the user acts, so it is seldom retried."""

    def __init__(self, reason: str, remedy: str | None = None, *, is_network: bool = False) -> None:
        super().__init__(reason)
        self.remedy = remedy
        self.is_network = is_network

    def seconds_until_retry(self, failures: int) -> float:
        """Return the pause after this many failures in a row."""
        if self.remedy:
            return SLOWEST_RETRY_SECONDS
        slowest = NETWORK_RETRY_SECONDS if self.is_network else SLOWEST_RETRY_SECONDS
        return min(FIRST_RETRY_SECONDS * 2.0 ** min(failures - 1, 20), slowest)


class LoginFailed(Unreachable):
    def seconds_until_retry(self, failures: int) -> float:
        return LOGIN_RETRY_SECONDS


def ssh_failure(host: str, stderr: str) -> Unreachable:
    """Explain why ssh has not logged in."""
    where = "At its jump host or proxy: " if PROXY_CLOSED.search(stderr) else ""
    lines = _telling_lines(stderr)
    for pattern, remedy in LASTING_FAILURES.items():
        if found := next(filter(None, (re.match(pattern, line) for line in lines)), None):
            return LoginFailed(f"{where}{found[0].rstrip('.')}.", remedy.format(host=shlex.quote(host)))
    return Unreachable(where + (last_words(stderr) or "The connection was closed."), is_network=True)


def proxy_loop(host: str) -> Unreachable:
    reason = "ssh keeps starting itself, as when a `ProxyJump` or `ProxyCommand` also applies to the jump host."
    return LoginFailed(reason, FIX_CONFIG.format(host=shlex.quote(host)))


def is_unexplained(stderr: str) -> bool:
    return bool(PROXY_CLOSED.search(stderr)) and not _telling_lines(stderr)


def last_words(stderr: str) -> str:
    return "\n".join(_telling_lines(stderr)[-SHOWN_LINES:])


def _telling_lines(stderr: str) -> list[str]:
    noise = (NOISE, PROXY_CLOSED, HANDSHAKE_CLOSED)
    lines = (line.strip()[:MAX_LINE_LENGTH] for line in stderr.splitlines())
    return [line for line in lines if line and not any(pattern.match(line) for pattern in noise)]
