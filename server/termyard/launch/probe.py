"""Runs a CLI to read its help, version and models."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from termyard.agents.arguments import Arguments
from termyard.agents.discovery import Discovery, ModelListing
from termyard.agents.models import mark_legacy
from termyard.agents.transcripts.tail import PARSE_ERRORS
from termyard.launch.cache import MAX_HELP_LENGTH, MAX_MODELS, Health, LastRun, ModelInventory, Probe
from termyard.launch.capture import EndReason, capture
from termyard.launch.environment import Environment
from termyard.model.redaction import as_secrets, redact, secret_arguments

PROBE_SECONDS = 10
RUNS_AT_ONCE = 4
# Nobody is there to see colours, or to use a browser that a CLI opens for a login.
UNATTENDED = {"NO_COLOR": "1", "TERM": "dumb", "BROWSER": "true"}
ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x00-\x08\x0b-\x1f]")
VERSION = re.compile(r"(?<![\d.])\d{1,9}(?:\.\d{1,9}){1,3}(?:-\w[\w.]{0,30})?")
ERROR_LINE = re.compile(r"^\w*[Ee]rror\b.{1,280}", re.MULTILINE)
ASKS_FOR_LOGIN = re.compile(r"(?i)not (?:logged|signed) in|not authenticated|unauthenticated|(?:log|sign) ?in\b")


@dataclass(frozen=True)
class ProbeTarget:
    """A CLI with the user's `args`, which may be needed to reach it, as with `npx`."""

    argv: Arguments
    env: Environment
    identity: str
    # The agent's `env` in the config file.
    configured: Environment


@dataclass(frozen=True)
class RunResult:
    stdout: str = ""
    stderr: str = ""
    health: Health = Health.OK
    fault: str | None = None


class Prober:
    def __init__(self, empty_folder: Path) -> None:
        """The CLIs run in `empty_folder`, away from any project's settings and hooks."""
        self.cwd = empty_folder
        self._slots = asyncio.Semaphore(RUNS_AT_ONCE)

    async def probe(self, target: ProbeTarget, help_args: Arguments, last: Probe | None) -> Probe:
        help, version = await asyncio.gather(self._run(target, help_args), self._run(target, ("--version",)))
        # Some CLIs print their help and version on stderr, and some warn there.
        number = None if version.fault else VERSION.search(f"{version.stdout}\n{version.stderr}")
        text = "" if help.fault else _redact_help(f"{help.stdout}\n{help.stderr}", target.env)
        # A CLI with a version but no help still works.
        outcome = version if help.health is Health.FAILED else help
        probe = Probe(attempt=_record_run(target, outcome, last), version=number and number[0], help=text)
        if last and last.attempt.identity == target.identity:
            probe.version, probe.help = probe.version or last.version, probe.help or last.help
        return probe

    async def discover(self, target: ProbeTarget, discovery: Discovery, last: ModelInventory | None) -> ModelInventory:
        outcome = await self._run(target, discovery.args, discovery.requests, discovery.is_answered)
        listing = None if outcome.fault else await asyncio.to_thread(_parse, discovery, outcome.stdout)
        if not (listing and (listing.models or listing.signed_in is False)):
            asks = ASKS_FOR_LOGIN.search(outcome.stdout[-2000:] + outcome.stderr[-2000:])
            listing = ModelListing([], signed_in=False if asks else None)
            if not outcome.fault:
                fault = _describe(target, discovery.args, "listed no models", outcome.stderr or outcome.stdout)
                outcome = RunResult(health=Health.FAILED, fault=fault)
        inventory = ModelInventory(attempt=_record_run(target, outcome, last), signed_in=listing.signed_in)
        if listing.models:
            inventory.models, inventory.listed_at = listing.models, inventory.attempt.at
        elif last:
            inventory.models, inventory.listed_at = last.models, last.listed_at
        return inventory

    async def _run(
        self,
        target: ProbeTarget,
        args: Arguments,
        requests: bytes = b"",
        is_answered: Callable[[str], bool] | None = None,
    ) -> RunResult:
        try:
            async with self._slots:
                await asyncio.to_thread(self.cwd.mkdir, mode=0o700, parents=True, exist_ok=True)
                run = await capture(
                    (*target.argv, *args),
                    target.env | UNATTENDED,
                    seconds=PROBE_SECONDS,
                    cwd=self.cwd,
                    requests=requests,
                    is_answered=(lambda stdout: is_answered(stdout.decode(errors="replace"))) if is_answered else None,
                )
        except OSError as error:
            return RunResult(health=Health.FAILED, fault=_describe(target, args, "could not be run", str(error)))
        stdout, stderr = (ESCAPES.sub("", output.decode(errors="replace")) for output in (run.stdout, run.stderr))
        if run.end_reason is EndReason.TIMED_OUT:
            health, what = Health.TIMEOUT, f"did not finish in {PROBE_SECONDS} s"
        elif run.end_reason is EndReason.OVERFLOWED:
            return RunResult(health=Health.FAILED, fault=_describe(target, args, "printed over 1 MiB", ""))
        elif run.end_reason is EndReason.EXITED and run.exit_code:
            health, what = Health.FAILED, f"exited with code {run.exit_code}"
        else:
            return RunResult(stdout, stderr)
        return RunResult(stdout, stderr, health, _describe(target, args, what, stderr.strip() or stdout))


def _redact_help(text: str, env: Environment) -> str:
    """Mask secrets shown as a flag's default. Only long values count, so ordinary words stay."""
    return redact(text[:MAX_HELP_LENGTH], env, min_length=20)[:MAX_HELP_LENGTH]


def _parse(discovery: Discovery, output: str) -> ModelListing | None:
    try:
        listing = discovery.parse(output)
    except PARSE_ERRORS:
        return None
    unique = list({model.id: model for model in listing.models}.values())
    return ModelListing(mark_legacy(unique[:MAX_MODELS]), listing.signed_in)


def _describe(target: ProbeTarget, args: Arguments, what: str, output: str) -> str:
    # Redact before truncating, or half a secret could go unrecognised.
    text = redact(output[-10_000:], target.env | as_secrets(target.configured) | secret_arguments(target.argv))
    error = ERROR_LINE.search(text)
    message = " ".join((error[0] if error else text).split())[-300:]
    return f"`{Path(target.argv[0]).name} {args[0]}` {what}{f': {message}' if message else '.'}"


def _record_run(target: ProbeTarget, outcome: RunResult, last: Probe | ModelInventory | None) -> LastRun:
    failures = 0 if outcome.health is Health.OK else (last.attempt.failures if last else 0) + 1
    return LastRun(identity=target.identity, health=outcome.health, diagnostic=outcome.fault, failures=failures)
