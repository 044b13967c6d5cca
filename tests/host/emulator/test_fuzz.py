"""No output makes the emulator raise or give up on a snapshot."""

from contextlib import closing
from random import Random

import pytest

from tests.host.emulator.oracle import new_emulator
from tests.host.emulator.streams import generate

OPENERS = [b"\x1b", b"\x1b[", b"\x1b[?", b"\x1b]", b"\x1b]8;;", b"\x1b]2;", b"\x1b]7501;", b"\x1bP", b"\x1b_", b"\xc2"]
NUMBERS = [0, 1, 2, 3, 5, 6, 7, 47, 69, 1047, 1049, 2027, 65535, 10**12]


def noise(random, size):
    match random.randrange(4):
        case 0:
            return random.choice([b"", *OPENERS]) + random.randbytes(random.randrange(60))
        case 1:
            parameters = ";".join(map(str, random.choices(NUMBERS, k=random.randrange(3))))
            prefix, final = random.choice(["", "?"]), random.choice(["h", "l", chr(random.randint(64, 126))])
            return f"\x1b[{prefix}{parameters}{final}".encode()
        case _:
            stream = generate(random, "drawn", (max(size[0], 4), max(size[1], 2)), length=10)
            return stream[: random.randint(0, len(stream))]


def random_size(random):
    return random.choice([1, 2, 3, random.randint(4, 200)]), random.choice([1, 2, random.randint(3, 60)])


@pytest.mark.parametrize("seed", range(20))
def test_random_bytes_and_resizes(stock_oracle, seed):
    random = Random(seed)
    size = random_size(random)
    with closing(new_emulator(*size)) as emulator:
        for step in range(300):
            emulator.feed(noise(random, size))
            if random.random() < 0.1:
                size = random_size(random)
                emulator.resize(*size)
            if step % 10 == 9:
                snapshot = emulator.snapshot()
                emulator.text(scrollback=True)
    joined = stock_oracle.describe(size, snapshot)
    assert (joined["sent"], joined["clipboard"]) == ("", [])
