"""The process side of a terminal: a child, its input and output, and all that it starts."""

from termyard.host.child import Child
from termyard.host.keyboard import Keyboard
from termyard.host.reader import Display, Reader, Typing
from termyard.host.tree import ProcessTree


class Program:
    def __init__(self, child: Child, typing: Typing, display: Display) -> None:
        self.child = child
        self.keyboard = Keyboard(child.fd)
        self.reader = Reader(child.fd, typing, display)
        self.tree = ProcessTree(child.pid, child.device())
        self.connected = True

    def disconnect(self) -> bytes:
        """Closes the PTY, and returns the output that was still in it."""
        if not self.connected:
            return b""
        self.connected = False
        last_words = self.reader.close()
        self.keyboard.close()
        self.tree.device = None
        self.child.hang_up()
        return last_words
