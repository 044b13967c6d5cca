"""Streams to cut: recordings of real programs, and seeded ones."""

from pathlib import Path

RECORDINGS = {path.stem: path for path in sorted(Path(__file__).with_name("recordings").glob("*.bin"))}
RECORDING_SIZE = (100, 30)

WORDS = [
    *("a", "the", "terminal", "snapshot", "0123456789", " ", "  "),
    *("…", "─│┌", "naïve", "e\u0301", "漢字", "한글", "🙂", "👩‍💻", "⚠️"),
]
STYLES = [
    *("0", "", "1", "2", "3", "4", "4:3", "5", "7", "8", "9", "21", "22", "24", "27", "39", "49", "53"),
    *("31", "92", "44", "103", "38;5;200", "48;5;17", "38;2;1;2;3", "48;2;250;128;0", "4;58;5;9"),
]
MODES = ["?1", "?7", "?9", "?25", "?66", "?1000", "?1002", "?1003", "?1004", "?1006", "?2004", "?2026", "?2027", "4"]


def text(random, size):
    return " ".join(random.choices(WORDS, k=random.randint(1, size[0] // 4)))


def style(random, size):
    return f"\x1b[{random.choice(STYLES)}m"


def newline(random, size):
    return "\r\n"


def link(random, size):
    parameters = random.choice(["", "id=1"])
    return f"\x1b]8;{parameters};https://example.com/{random.randrange(9)}\x1b\\{text(random, size)}\x1b]8;;\x07"


def setting(random, size):
    return random.choice(
        [
            f"\x1b[{random.choice(MODES)}{random.choice('hl')}",
            f"\x1b]{random.choice('02')};{text(random, size).strip()}\x07",
            f"\x1b[{random.randrange(7)} q",
            f"\x1b]4;{random.randrange(256)};rgb:12/34/56\x07",
            random.choice(["\x1b]11;#203040\x07", "\x1b]111\x07", "\x1b]104\x07", "\x1b=", "\x1b>"]),
            random.choice(["\x1b[c", "\x1b[6n", "\x1b]11;?\x07", "\x1b]52;c;aGk=\x07", "\x1bP$qm\x1b\\"]),
        ]
    )


def line_edit(random, size):
    count = random.randint(1, 6)
    return random.choice(["\t", "\b", "\r", "\x1b[K", "\r\x1b[K", "\x1b[2K\x1b[G", f"\x1b[{count}C", f"-\x1b[{count}b"])


def move(random, size):
    cols, rows = size
    return random.choice(
        [
            f"\x1b[{random.randint(1, rows)};{random.randint(1, cols)}H",
            f"\x1b[{random.randint(1, 5)}{random.choice('ABCDEFGd')}",
            random.choice(["\x1b7", "\x1b8", "\x1bM", "\x1bD", "\x1bE", "\n", "\x1b[Z"]),
        ]
    )


def screen_edit(random, size):
    top = random.randint(1, size[1] - 1)
    return random.choice(
        [
            f"\x1b[{random.randint(1, 4)}{random.choice('@PXLMST')}",
            f"\x1b[{random.randrange(3)}{random.choice('JK')}",
            random.choice([f"\x1b[{top};{random.randint(top + 1, size[1])}r", "\x1b[r"]),
            random.choice(["\x1b[?1049h", "\x1b[?1049l", "\x1b(0lqk\x1b(B", "\x1bH", "\x1b[g", "\x1b[!p"]),
        ]
    )


# How often each kind of output comes.
KINDS = {
    "printed": {text: 8, style: 5, newline: 5, link: 1, setting: 2},
    "edited": {text: 8, style: 5, newline: 5, link: 1, setting: 2, line_edit: 3},
    "drawn": {text: 8, style: 5, newline: 2, link: 1, setting: 2, line_edit: 2, move: 4, screen_edit: 4},
}


def random_size(random):
    return random.randint(20, 100), random.randint(5, 30)


def generate(random, kind, size, length=150):
    writers = random.choices(list(KINDS[kind]), weights=KINDS[kind].values(), k=length)
    return "".join(write(random, size) for write in writers).encode()
