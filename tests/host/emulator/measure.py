"""How often a viewer who joins at a random byte matches one who watched. Run it to print the figures of the manual:

python -m tests.host.emulator.measure [CUTS]
"""

import sys
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from random import Random

from tests.host.emulator.judge import ESSENTIALS, Judge, differences
from tests.host.emulator.streams import KINDS, RECORDING_SIZE, RECORDINGS, generate, random_size

SOURCES = [*KINDS, *RECORDINGS]


@dataclass
class Score:
    cuts: int = 0
    essentials: int = 0
    everything: int = 0
    misses: dict = field(default_factory=dict)  # The aspects that differed, by seed.


def cut(source, seed, *, resized):
    """A first size, the steps before a viewer joins, and those after. The resize falls at any byte before the cut."""
    random = Random(f"{source} {seed}")
    if source in RECORDINGS:
        size, stream = RECORDING_SIZE, RECORDINGS[source].read_bytes()
    else:
        size = random_size(random)
        stream = generate(random, source, size)
    join = random.randint(0, len(stream))
    if not resized:
        return size, [stream[:join]], [stream[join:]]
    resize = random.randint(0, join)
    return size, [stream[:resize], random_size(random), stream[resize:join]], [stream[join:]]


def score(judge, source, cuts, *, resized=False, redraw=False):
    result = Score(cuts)
    for seed in range(cuts):
        found = differences(judge, *cut(source, seed, resized=resized), redraw=redraw)
        result.essentials += not ESSENTIALS & found.keys()
        result.everything += not found
        if found:
            result.misses[seed] = sorted(found)
    return result
