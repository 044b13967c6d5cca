"""A PTY host takes on new code, and keeps its programs, their screens and their input."""

from tests.host.helpers import FULL_SCREEN, run
from tests.support.fakes import run_python


def upgrade(server, installation):
    server.stop()
    with (installation / "host" / "service.py").open("a") as source:
        source.write(f"import sys\nif '--handover' in sys.argv: Path({str(server.root / 'upgraded')!r}).touch()\n")
    server.start()
    assert (server.root / "upgraded").exists()


def test_an_upgrade_keeps_exact_screens_and_exit_codes(stopped_server, installation):
    server = stopped_server.start()
    shell, exited = server.open_shell()["id"], server.open_shell()["id"]
    full_screen = run_python(server, FULL_SCREEN, cols=70)
    server.wait_for_text(full_screen, "draw 1 at 70")
    run(server, shell, r"seq 1 3000; printf '\e[1;31mhalf \e[3'; read -s; printf '2mdone\n'", "half")
    server.type(exited, "exit 7\r")
    server.wait_for_state(exited, "exited")
    before = {id: (server.session(id), server.screen(id, scrollback=True)) for id in (full_screen, exited)}

    upgrade(server, installation)

    assert {id: (server.session(id), server.screen(id, scrollback=True)) for id in before} == before
    assert server.notices() == {}
    run(server, shell, "", "3000\nhalf done\n")
    server.type(shell, "exit 3\r")
    assert server.wait_for_state(shell, "exited")["exit_code"] == 3


def test_an_upgrade_keeps_input_that_the_program_has_yet_to_read(stopped_server, installation):
    server = stopped_server.start()
    id = server.open_shell()["id"]
    wait = "until [ -e ~/go ]; do sleep 0.02; done"
    run(server, id, f"stty raw -echo; echo wait$((1))ng; {wait}; head -c 300000 | wc -c", "wait1ng")
    server.type(id, "x" * 300_000)
    upgrade(server, installation)
    (server.home / "go").touch()
    server.wait_for_text(id, "\n" + " " * 7 + "300000")


def test_a_new_host_that_fails_during_an_upgrade_takes_no_program_with_it(stopped_server, installation):
    server, main = stopped_server.start(), installation / "host" / "__main__.py"
    session = server.open_shell()
    server.stop()
    main.write_text("import sys\nif '--handover' in sys.argv: sys.exit(1)\n" + main.read_text())
    run(server.start(), session["id"], "echo pid $$", f"pid {session['pid']}")


def test_a_host_is_not_upgraded_to_code_that_cannot_be_loaded(stopped_server, installation):
    server = stopped_server.start()
    session = server.open_shell()
    server.stop()
    with (installation / "host" / "service.py").open("a") as source:
        source.write("import a_missing_library\n")
    run(server.start(), session["id"], "echo pid $$", f"pid {session['pid']}")
    assert "a_missing_library" in server.notices()["terminals.upgrade"]["message"]
