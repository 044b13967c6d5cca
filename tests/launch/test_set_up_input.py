"""What is typed while a worktree's set-up command runs."""

from tests.support.fakes import install_script
from tests.support.git import Repository
from tests.support.worktrees import start


def test_input_that_it_leaves_unread_does_not_answer_the_agents_first_question(stopped_server):
    install_script(stopped_server, "openclaude", 'echo "Trust?"; read -r line; echo "<$line>"; read -r')
    server, repository = stopped_server.start(), Repository.create(stopped_server.root / "app")
    id = start(server, repository.path, "new", set_up="read answer", launch={"agent": "openclaude"}).json()["id"]
    server.wait_for_state(id, "working")

    server.type(id, "its own\ryes\r")
    server.wait_for_text(id, "Trust?")
    server.type(id, "no\r")

    server.wait_for_text(id, "<no>")
