"""The model lists of the CLIs that tests/agents can't run, or can't sign in to."""

import json

import pytest

from termyard.agents.models import Model, mark_legacy
from termyard.agents.registry import known_backends
from tests.support.fake_cli import FakeCli
from tests.support.fakes import recorded_launch

CURSOR_HELP = "  --model <model>\n  --list-models\n  --mode <mode>  plan|ask\n  --force\nCommands:\n  agent  Start\n"
CURSOR_MODELS = """Loading…
\x1b[1mAvailable models\x1b[0m

auto - Auto  (current, default)
swift-2-low - Swift 2 Low
swift-2-medium - Swift 2 Medium\u200b
swift-2-high - Swift 2 High
swift-2-high-fast - Swift 2 High Fast
owl-4 - Owl 4
owl-4-thinking - Owl 4 (Thinking)
hare-code-fast - Hare Code Fast

Tip: use --model <id> - or the picker
"""
LISTS = {
    "grok": (
        "grok",
        "  -m, --model <ID>\n  --reasoning-effort <E>\nCommands:\n  models  List\n",
        "You are signed in.\n\nDefault model: g-4\n\nAvailable models:\n  * g-4 (default)\n  - g-3",
        ["g-4", "g-3"],
    ),
    "kimi": (
        "kimi",
        "  -m, --model <model>\nCommands:\n  provider  Manage\n",
        json.dumps({"providers": {"p": {}}, "models": {"k/one": {"displayName": "One", "provider": "p"}}}, indent=2),
        ["k/one"],
    ),
    "antigravity": (
        "agy",
        "  --model string\nCommands:\n  models  List\n",
        "Fetching the list now\nstar-3-low\nstar-3-high\nmoon-1",
        ["star-3", "moon-1"],
    ),
    "cursor": ("cursor-agent", CURSOR_HELP, CURSOR_MODELS, ["auto", "swift-2", "owl-4", "hare-code-fast"]),
}


@pytest.fixture(scope="module")
def server(shared_server):
    for command, help, models, _ in LISTS.values():
        FakeCli(shared_server, command, help=help, models=models)
    FakeCli(shared_server, "openclaude")
    return shared_server


def argv_of(server, agent, **choices):
    return recorded_launch(server, server.open(agent, **choices)["id"])["argv"]


@pytest.mark.parametrize("agent", LISTS)
def test_a_list_is_read_and_its_models_launch(server, agent):
    models = server.refresh(agent)["models"]
    assert (models["source"], [model["id"] for model in models["items"]]) == ("runtime", LISTS[agent][3])
    assert argv_of(server, agent, model=LISTS[agent][3][-1]) == ["--model", LISTS[agent][3][-1]]


def test_variants_are_grouped_into_traits(server):
    _, swift, owl, _ = server.refresh("cursor")["models"]["items"]
    assert (swift["label"], swift["efforts"], swift["service_tiers"]) == (
        "Swift 2",
        ["low", "medium", "high"],
        ["fast"],
    )
    assert (owl["label"], owl["modes"], owl["efforts"]) == ("Owl 4", ["thinking"], [])


@pytest.mark.parametrize(
    ("choices", "id"),
    [
        ({"model": "swift-2"}, "swift-2-medium"),
        ({"model": "swift-2", "effort": "high"}, "swift-2-high"),
        ({"model": "swift-2", "effort": "high", "service_tier": "fast"}, "swift-2-high-fast"),
        ({"model": "swift-2-low"}, "swift-2-low"),
        ({"model": "owl-4"}, "owl-4"),
        ({"model": "owl-4", "model_mode": "thinking"}, "owl-4-thinking"),
    ],
)
def test_traits_resolve_to_an_id_that_the_cli_listed(server, choices, id):
    assert argv_of(server, "cursor", **choices) == ["--model", id]


def test_traits_that_no_variant_combines_are_refused(server):
    assert "swift-2-high-fast" in server.refusal("cursor", model="swift-2", effort="low", service_tier="fast")


def test_a_prompt_is_not_read_as_a_flag_by_a_cli_that_ignores_double_dash(server):
    command, prompt = argv_of(server, "cursor", prompt="--force it")
    assert (command, prompt.splitlines()[0]) == ("agent", " --force it")


def test_gemini_falls_back_to_antigravity_under_its_own_id(server):
    agent, session = server.refresh("gemini"), server.open("gemini", model="star-3", effort="high")
    assert (agent["availability"], agent["backend"], session["agent"]) == ("available", "antigravity", "gemini")
    assert recorded_launch(server, session["id"])["argv"] == ["--model", "star-3-high"]


def test_openclaude_takes_the_flags_that_its_help_shows(server):
    argv = argv_of(server, "openclaude", model="any-id", permission_mode="accept_edits")
    assert "--permission-mode acceptEdits --model any-id" in " ".join(argv)


def test_a_signed_in_copilot_lists_what_its_policy_allows():
    models = [
        {"id": "one", "name": "One", "supportedReasoningEfforts": ["low"], "policy": {"state": "enabled"}},
        {"id": "two", "name": "Two", "policy": {"state": "disabled"}},
    ]
    replies = [{"id": 2, "result": {"models": models}}, {"id": 1, "result": {"isAuthenticated": True}}]
    output = "".join(f"Content-Length: {len(body)}\n\n{body}" for body in map(json.dumps, replies))

    listing = known_backends()["copilot"].discovery.parse(output)

    assert (listing.signed_in, [(model.id, model.efforts) for model in listing.models]) == (True, [("one", ["low"])])


def test_a_model_is_legacy_once_its_family_has_a_higher_version():
    ids = ["x-2.5-pro", "x-3-pro-preview", "x-2.5-flash", "y-4-5", "y-4-10", "y-latest", "z-70b", "z-8b"]
    models = mark_legacy([Model(id=id, label=id) for id in ids])
    assert [model.id for model in models if model.legacy] == ["x-2.5-pro", "y-4-5"]
