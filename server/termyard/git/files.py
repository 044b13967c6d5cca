"""Git's own test for a binary file: a zero among its first bytes."""

BINARY_PROBE_BYTES = 8000


def is_binary(content: bytes) -> bool:
    return b"\0" in content[:BINARY_PROBE_BYTES]
