"""Having a CLI end an account's login, which its provider knows, and which may lie outside the account's folder."""

import asyncio
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from termyard.agents.accounts import AccountLayout
from termyard.agents.signs import Arguments
from termyard.launch.account_run import AccountRun
from termyard.launch.capture import capture
from termyard.launch.environment import Environment
from termyard.launch.probe import UNATTENDED

LOGOUT_SECONDS = 10


async def log_out(layout: AccountLayout, account: Path, argv: Arguments, env: Environment) -> str | None:
    """Returns why it was not done, if so. A logout revokes a token, so any doubt about whose it is prevents it."""
    if not (logout := layout.logout):
        return None
    if await asyncio.to_thread(_has_foreign_links, layout, account):
        return "Its folder has a link that may lead to another login."
    # Elsewhere than in the account's folder, so that no echo of an argument passes for the answer below.
    with TemporaryDirectory() as scratch:
        # Not even the agent's own `env` counts here: a token in it is not the account's.
        run = AccountRun(layout, account, agent_env={}, cwd=Path(scratch), folder=Path(scratch))
        argv, env = await asyncio.to_thread(run.unattended, argv, env | UNATTENDED)
        ask = partial(capture, env=env, seconds=LOGOUT_SECONDS, cwd=Path(scratch))
        name = account.name.encode()
        asked = await ask(
            (*argv, *logout.folder_args), requests=logout.folder_requests, is_answered=lambda stdout: name in stdout
        )
        if name not in asked.stdout:
            return "The CLI did not confirm that it was using the account's folder."
        done = await ask((*argv, *logout.args))
    return None if done.exit_code == 0 else f"`{' '.join(logout.args)}` failed, or took over {LOGOUT_SECONDS} s."


def _has_foreign_links(layout: AccountLayout, account: Path) -> bool:
    files = [path for path in account.iterdir() if path.name not in layout.shared and path.suffix == ".json"]
    return any(path.is_symlink() for path in (account, *files))
