"""How often a viewer who joins at a random byte matches one who watched. Run it to print the figures of the manual:

python -m tests.host.emulator.measure [CUTS]
"""

import sys
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import product
from random import Random

from tests.host.emulator.oracle import ESSENTIALS, Oracle, ViewerCrashed, differences
from tests.host.emulator.streams import KINDS, RECORDING_SIZE, RECORDINGS, generate, random_size

SET_UPS = ["stock", "widths", "page"]
CASES = {
    "One size": {},
    "Resize, then a snapshot": {"resized": True, "redraw": True},
    "Resize alone": {"resized": True},
}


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


def score(oracle, source, cuts, *, resized=False, redraw=False):
    result = Score(cuts)
    for seed in range(cuts):
        try:
            found = differences(oracle, *cut(source, seed, resized=resized), redraw=redraw)
        except ViewerCrashed:
            result.misses[seed] = ["crash"]
            continue
        result.essentials += not ESSENTIALS & found.keys()
        result.everything += not found
        if found:
            result.misses[seed] = sorted(found)
    return result


def rates(oracle, sources, cuts, case):
    """Percentages of cuts that match: in text, cursor and modes / in everything."""
    scores = [score(oracle, source, cuts // len(sources), **case) for source in sources]
    total = sum(each.cuts for each in scores)
    essentials, everything = sum(each.essentials for each in scores), sum(each.everything for each in scores)
    return f"{100 * essentials / total:.1f} / {100 * everything / total:.1f}"


def main(cuts):
    groups = {"recordings": list(RECORDINGS)} | {kind: [kind] for kind in KINDS}
    print("| Scene | Stream |", " | ".join(SET_UPS), "|")
    with ExitStack() as stack:
        oracles = [stack.enter_context(closing(Oracle(set_up))) for set_up in SET_UPS]
        for (name, case), (group, sources) in product(CASES.items(), groups.items()):
            row = [name, group, *(rates(oracle, sources, cuts, case) for oracle in oracles)]
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300)
