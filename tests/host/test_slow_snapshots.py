"""A snapshot that takes long holds up only its own terminal."""

import pytest

from tests.support.tab import Tab
from tests.support.wait import wait_until

# A marked screen stands for a huge one. Its snapshot lasts until the test lets it end.
ENDLESS_SNAPSHOT = """
import pathlib, time
real_snapshot = Emulator.snapshot
def snapshot(self, hold=pathlib.Path.home() / "hold"):
    while "huge" in self.text(scrollback=False) and hold.exists():
        hold.with_name("holding").touch()
        time.sleep(0.01)
    return real_snapshot(self)
Emulator.snapshot = snapshot
"""


@pytest.mark.slow
@pytest.mark.parametrize("cause", ["viewers", "save"])
def test_other_terminals_can_be_read_viewed_and_typed_in_meanwhile(stopped_server, installation, cause):
    with (installation / "host" / "emulator" / "emulator.py").open("a") as source:
        source.write(ENDLESS_SNAPSHOT)
    server = stopped_server.start()
    huge, other = server.open_shell()["id"], server.open_shell()["id"]
    (hold := server.home / "hold").touch()
    try:
        with Tab(server) as tab:
            server.type(huge, "echo huge; exit\r" if cause == "save" else "echo huge\r")  # An exit saves the screen.
            if cause == "viewers":
                wait_until(lambda: hold.with_name("holding").exists() or "huge" in server.screen(huge))
                for channel in (2, 3, 4):
                    tab.send("attach", channel=channel, session=huge)
            wait_until(hold.with_name("holding").exists)

            tab.attach(other)
            tab.type(b"echo $((6 * 7))\r")
            tab.wait_for_output(b"42")
            assert "42" in server.screen(other)
            assert "42" in server.screen(other, scrollback=True)
    finally:
        hold.unlink()
    assert "huge" in server.screen(huge, scrollback=True)
