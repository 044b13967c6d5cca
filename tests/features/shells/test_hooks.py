"""The hooks in real shells: they mark each command, and the user's set-up can't tell that they are there."""

import os
import re
import select
import shutil
from contextlib import closing, suppress

import pytest
from ptyprocess import PtyProcess

from termyard.agents.backends.shell import integration
from termyard.features.shells.commands import ShellRow
from termyard.features.shells.marks import read_mark
from termyard.host.emulator import Emulator
from termyard.model import clock

# What bash 3.2 and 5.0 lack is switched off by the version that the hooks read.
BASH_VERSIONS = {"bash": None, "bash-5.0": 500, "bash-3.2": 302}
SHELLS = [*BASH_VERSIONS, "zsh", "fish"]
RC_FILES = {"bash": ".bash_profile", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}


class Home:
    def __init__(self, path, monkeypatch):
        self.path, self._monkeypatch = path, monkeypatch
        self.env = {"HOME": str(path), "PATH": "/usr/bin:/bin", "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        # Otherwise zsh offers its set-up, and fish reads every manual page in the background.
        self.write(
            {".zshrc": "", ".local/share/fish/generated_completions/x": "", ".cache/fish/generated_completions/x": ""}
        )

    def write(self, files):
        for name, text in files.items():
            (path := self.path / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    def run(self, shell, lines, *, flags=("-l",), has_hooks=True):
        """Types the lines and `exit`, and returns the results that were marked, as (text, exit code)."""
        argv = (shutil.which(shell.partition("-")[0]), *flags)
        if has_hooks:
            self._monkeypatch.setattr(integration, "APPLE_BASH", argv[0] if shell == "bash-3.2" else None)
            argv, files = integration.integrate(argv, self.env, self.path.parent / """odd $x `y` 'z" \\ é""")
            for path, text in files.items():
                version = BASH_VERSIONS.get(shell)
                self.write({path: re.sub(r"version=\S.*?\)\)", f"version={version}", text) if version else text})
        row, results = ShellRow(), []

        def apply(body):
            before, mark = row.last, read_mark(body, emulator.row_above())
            if action := {"C": row.mark_start, "D": row.mark_end}.get(body[0]):
                action(mark, clock.now())
            elif body[0] == "A":
                row.mark_prompt()
            if row.last is not before:
                results.append((row.last.text, row.last.exit_code))

        with closing(PtyProcess.spawn(list(argv), env=self.env, cwd=self.path)) as process:
            process.delayafterclose = 0
            ignored = dict.fromkeys(["on_report", "on_title"], lambda _: None)
            colors = dict.fromkeys(["foreground", "background"], (0, 0, 0))
            emulator = Emulator(80, 24, on_reply=process.write, on_mark=apply, **ignored, **colors)
            process.write("".join(f"{line}\n" for line in [*lines, "exit"]).encode())
            with suppress(OSError):
                while select.select([process.fd], [], [], 20)[0] and (data := os.read(process.fd, 4096)):
                    emulator.feed(data)
            self.screen = emulator.text(scrollback=True)
        return results

    def logs(self, shell, lines, **options):
        """Returns what the shell writes to ~/log without the hooks, and then with them."""
        found = []
        for has_hooks in (False, True):
            for old in [*self.path.glob(".*history"), *self.path.glob(".local/share/fish/*history")]:
                old.unlink()
            self.write({"log": ""})
            self.results = self.run(shell, lines, has_hooks=has_hooks, **options)
            found.append((self.path / "log").read_text().splitlines())
        assert found[0], self.screen
        return found


@pytest.fixture
def home(tmp_path, monkeypatch):
    return Home(tmp_path / "home", monkeypatch)


@pytest.mark.parametrize("shell", SHELLS)
def test_each_command_is_marked_with_its_line_and_its_exit_code(home, shell):
    odd = "echo '100%41; é \\a' | grep -q x"
    results = home.run(shell, ["true", "", "sh -c 'exit 3'", "", odd])
    assert results[:3] == [("true", 0), ("sh -c 'exit 3'", 3), (odd, 1)], home.screen
    assert "termyard" not in home.screen


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_command_after_a_space_stays_hidden_and_is_not_taken_for_the_one_before(home, shell):
    home.write({".bash_profile": "HISTCONTROL=ignoreboth", ".zshrc": "setopt hist_ignore_space hist_reduce_blanks"})
    long = f"true {'x' * 150}"
    results = home.run(shell, ["true", "true", " false secret", long, long, "true token=abcdef"])
    assert results[:6] == [("true", 0), ("true", 0), (None, 1), (long, 0), (long, 0), ("true token=***", 0)]


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("given", [{}, {"ENV": "/it's mine", "ZDOTDIR": "dots", "HISTFILE": "mine_history"}])
def test_children_get_the_same_environment(home, shell, given):
    home.env |= given
    dump = "env | sort >> ~/log"
    rc = f"{dump}\n" if shell == "fish" else f"{dump}\nset -a\n"
    home.write({RC_FILES[shell.partition("-")[0]]: rc, "dots/.zshrc": rc})
    plain, hooked = home.logs(shell, [dump])
    assert hooked == plain
    assert home.results[0] == (dump, 0)


@pytest.mark.parametrize("shell", BASH_VERSIONS)
def test_an_exported_prompt_works_in_a_nested_shell_and_runs_no_hook_there(home, shell):
    home.write({".bash_profile": "export PROMPT_COMMAND='echo $? $SHLVL >> ~/log' PS0='$(echo ps0 >> ~/log)'"})
    home.write({".bashrc": "command_not_found_handle() { echo missing >> ~/log; }"})
    plain, hooked = home.logs(shell, ["false", "bash", "(exit 3)", "exit"])
    assert hooked == plain
    assert "3 2" in hooked
    assert home.results[0] == ("false", 1)
    assert ("(exit 3)", 3) not in home.results


@pytest.mark.parametrize("shell", ["bash", "bash-3.2"])
@pytest.mark.parametrize("first", range(3))
def test_bash_reads_the_same_files(home, shell, first):
    profiles = [".bash_profile", ".bash_login", ".profile"][first:]
    rc = "echo {} $# ${{BASH_SOURCE[0]}} >> ~/log; declare kept=yes; return; echo more >> ~/log"
    home.write({name: rc.format(name) for name in [*profiles, ".bashrc", ".bash_logout"]})
    plain, hooked = home.logs(shell, ["echo $kept >> ~/log", "logout"])
    assert hooked == plain


@pytest.mark.parametrize("flags", [("-l",), ()])
def test_bash_has_the_same_options_variables_and_history(home, flags):
    home.write({".bashrc": "echo bashrc >> ~/log"})
    changing = "BASH_|BASHPID|EPOCH|PPID|PS0|S?RANDOM|SECONDS|_=|__termyard"
    dump = (
        f"(shopt; set -o; trap; bind -p; history; unset PROMPT_COMMAND; declare -p | grep -Ev ' ({changing})') >> ~/log"
    )
    plain, hooked = home.logs("bash", [dump], flags=flags)
    assert hooked == plain
    assert (home.path / ".bash_history").read_text() == f"{dump}\nexit\n"


def test_zsh_reads_the_same_files_also_if_they_move_zdotdir(home):
    rc = 'echo {} "${{ZDOTDIR-unset}}" >> ~/log; typeset kept=yes\n'
    home.write({f"dots/{name}": rc.format(name) for name in (".zprofile", ".zshrc", ".zlogin", ".zlogout")})
    home.write({".zshenv": rc.format(".zshenv") + "ZDOTDIR=~/dots"})
    plain, hooked = home.logs("zsh", ["(echo $kept $HISTFILE; setopt; history) >> ~/log"])
    assert hooked == plain


BASH_SET_UPS = {
    "string": """PROMPT_COMMAND='echo "prompt $? $_ ${PIPESTATUS[*]}" >> ~/log;'""",
    "comment": "PROMPT_COMMAND='echo $? >> ~/log # mine'",
    "array": "PROMPT_COMMAND=('echo one $? ${PIPESTATUS[*]} >> ~/log' 'echo two $? >> ~/log')",
    "strict": "set -u -C; trap 'echo error >> ~/log' ERR; alias printf=false history=false local=false",
    "rewritten prompt": "draw() { echo $? >> ~/log; PS1='new> '; }; PROMPT_COMMAND=draw; PS0='$(echo ps0 >> ~/log)'",
    "debug trap": """PROMPT_COMMAND=true; trap 'echo "debug $BASH_COMMAND" >> ~/log' DEBUG""",
    "bash-preexec": """
        __bp_precmd_invoke_cmd() { __bp_last_ret_value=$?; echo $__bp_last_ret_value >> ~/log; }
        install() {
          PROMPT_COMMAND=$'__bp_precmd_invoke_cmd\\n'${PROMPT_COMMAND/install/:}$'\\nready=1'
          trap '[[ $ready ]] && ready= && echo "preexec $BASH_COMMAND" >> ~/log; : "$_"' DEBUG
          ready=1
        }
        PROMPT_COMMAND=install
    """,
    "own marks": r"""PS0='\e]133;C\a'; PROMPT_COMMAND='printf "\e]133;D;$?\a\e]133;A\a"'""",
    "no promptvars": "shopt -u promptvars",
}
ZSH_SET_UPS = {
    "hooks": """
        precmd() { echo $? $pipestatus >> ~/log }
        log() { echo $? $1 >> ~/log }
        precmd_functions=(log) preexec_functions=(log)
    """,
    "strict": "setopt nounset ksharrays shwordsplit noclobber warncreateglobal; alias printf=false local=false",
    "own marks": r"""preexec() { printf '\e]133;C\a' }; precmd() { printf "\e]133;D;$?\a\e]133;A\a" }""",
}
SET_UPS = [
    *((shell, name) for shell in BASH_VERSIONS for name in BASH_SET_UPS if shell == "bash" or name != "array"),
    *(("zsh", name) for name in ZSH_SET_UPS),
]


@pytest.mark.parametrize(("shell", "name"), SET_UPS)
def test_the_users_prompt_and_traps_see_what_they_saw_before(home, shell, name):
    home.write({".bash_profile": BASH_SET_UPS.get(name, ""), ".zshrc": ZSH_SET_UPS.get(name, "")})
    lines = ["true first", "true | sh -c 'exit 3' last", "", 'echo "$? $_" >> ~/log', "true word", "echo $_ >> ~/log"]
    plain, hooked = home.logs(shell, lines)
    # A trap that is set in a profile also sees the rest of the file that reads the profile.
    start = "debug true first" if name == "debug trap" else "prompt 0 first 0" if name == "string" else None
    assert hooked[hooked.index(start) if start else 0 :] == plain[plain.index(start) if start else 0 :]
    assert home.results[:2] == [(lines[0], 0), (lines[1], 3)]
    assert "termyard" not in home.screen


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_a_trace_shows_no_hook(home, shell):
    assert home.run(shell, ["set -x", "false", "set +x"])[1] == ("false", 1)
    assert "termyard" not in home.screen


def test_fish_keeps_its_status_for_the_prompt(home):
    home.write({RC_FILES["fish"]: "function log --on-event fish_prompt; echo $status $pipestatus >> ~/log; end"})
    plain, hooked = home.logs("fish", ["true | false", "echo $status >> ~/log", "set x 1"])
    assert hooked == plain


@pytest.mark.parametrize(
    "rc",
    [
        "readonly PROMPT_COMMAND=:",
        "set -T; trap : DEBUG",
        """PROMPT_COMMAND=:; trap '[ "$BASH_COMMAND" = "$PROMPT_COMMAND" ]' DEBUG""",
    ],
)
def test_bash_goes_without_hooks_where_they_would_do_harm(home, rc):
    home.write({".bash_profile": rc})
    assert home.run("bash-5.0", ["true"]) == []
    assert "PROMPT_COMMAND" not in home.screen


@pytest.mark.parametrize("shell", ["bash", "bash-5.0", "zsh"])
def test_no_command_seems_to_run_on_after_a_hook_is_removed(home, shell):
    results = home.run(shell, ["precmd_functions=()" if shell == "zsh" else "unset PROMPT_COMMAND", "true"])
    assert results[0] == (("true", 0) if shell == "zsh" else ("unset PROMPT_COMMAND", None))


@pytest.mark.parametrize("argv", [("/bin/dash", "-l"), ("/bin/bash", "-c", "make"), ("/bin/zsh", "-f")])
def test_other_shells_and_arguments_are_left_alone(tmp_path, argv):
    assert integration.integrate(argv, {}, tmp_path) == (argv, {})


def test_zsh_is_left_alone_if_the_system_chooses_its_zdotdir(tmp_path, monkeypatch):
    (zshenv := tmp_path / "zshenv").write_text(": ${ZDOTDIR:=$HOME/.config/zsh}")
    monkeypatch.setattr(integration, "SYSTEM_ZSHENVS", [zshenv])
    assert integration.integrate(("/bin/zsh", "-l"), {}, tmp_path) == (("/bin/zsh", "-l"), {})
