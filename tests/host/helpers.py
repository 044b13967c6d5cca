"""What the tests of a crashed, frozen or upgraded host share."""

from tests.support.server import is_alive
from tests.support.wait import wait_until

# Like most full-screen programs, it draws again only when its size has changed.
FULL_SCREEN = r"""
import os, signal, tty
tty.setraw(0)
size, draws = None, 0
def draw(*_):
    global size, draws
    if size != (size := os.get_terminal_size()):
        draws += 1
        os.write(1, f"\x1b[2J\x1b[Hdraw {draws} at {size.columns}".encode())
signal.signal(signal.SIGWINCH, draw)
os.write(1, b"\x1b[?1049h\x1b[?2004h")
draw()
while keys := os.read(0, 100):
    os.write(1, b"\x1b[3Hgot " + keys)
"""


def kill_host(server):
    (host := server.host).kill()
    wait_until(lambda: not is_alive(host))


def run(server, id, command, output):
    server.type(id, f"{command}\r")
    server.wait_for_text(id, output)
