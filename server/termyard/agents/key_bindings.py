"""Typing a key that a user has named in a CLI's key bindings."""

import re
from collections.abc import Iterable

CODES = {"enter": 13, "return": 13, "tab": 9}
SHIFT, ALT, CTRL = 1, 2, 4
MODIFIERS = {"shift": SHIFT, "alt": ALT, "meta": ALT, "opt": ALT, "option": ALT, "ctrl": CTRL, "control": CTRL}


def first_typable(names: Iterable[str]) -> str | None:
    """The bytes of the first that a terminal can send. Spaces divide the keys of a chord."""
    for name in names:
        keys = [_encode(each) for each in name.lower().split()]
        if keys and all(keys):
            return "".join(filter(None, keys))
    return None


def _encode(name: str) -> str | None:
    *modifiers, key = re.split(r"[+-](?=.)", name)
    if not MODIFIERS.keys() >= set(modifiers):
        return None
    mask = sum({MODIFIERS[each] for each in modifiers})
    if key in CODES:
        return f"\x1b[{CODES[key]};{mask + 1}u" if mask else chr(CODES[key])
    if not re.fullmatch("[a-z]", key) or not mask & (CTRL | ALT):
        return None
    return {CTRL: chr(ord(key) - ord("a") + 1), ALT: f"\x1b{key}"}.get(mask, f"\x1b[{ord(key)};{mask + 1}u")
