"""Pi's accounts. It keeps one login per provider, and `models.json` can reroute or add a provider."""

import re

from termyard.agents.accounts import AccountContext, AccountLayout, matches_any
from termyard.model.base import Json

DROPPED_VARIABLES = (
    *("*_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "COPILOT_GITHUB_TOKEN"),
    *("HF_TOKEN", "ANTHROPIC_FEDERATION_*", "ANTHROPIC_IDENTITY_TOKEN*", "ANTHROPIC_CUSTOM_HEADERS"),
    *("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "AZURE_OPENAI_*", "KIMI_*OAUTH_HOST"),
)
BUILT_IN = (
    *("amazon-bedrock", "ant-ling", "anthropic", "azure", "baseten", "cerebras", "deepseek", "fireworks"),
    *("cloudflare-ai-gateway", "cloudflare-workers-ai", "github-copilot", "google", "google-ai-ultra"),
    *("google-vertex", "groq", "huggingface", "kimi-coding", "meta", "minimax", "minimax-cn", "mistral"),
    *("moonshotai", "moonshotai-cn", "nvidia", "openai", "openai-codex", "opencode", "opencode-go", "openrouter"),
    *("qwen-token-plan*", "radius", "together", "typesafe", "vercel-ai-gateway", "xai", "xiaomi"),
    *("xiaomi-token-plan-*", "zai", "zai-coding-cn"),
)
CREDENTIALS = ("apiKey", "headers")
ROUTING = ("baseUrl", "oauth", "authHeader")
VARIABLE = re.compile(r"\$\{?(\w+)\}?")


def _filter_models(context: AccountContext, models: Json) -> Json:
    """Always return a filtered copy, since Pi rereads the file whenever its model list opens."""
    providers = found if isinstance(found := models.get("providers"), dict) else {}
    kept = {id: _filter_provider(id, each) for id, each in providers.items() if isinstance(each, dict)}
    return {"providers": {id: provider for id, provider in kept.items() if provider.keys() - {"name", "api"}}}


def _filter_provider(id: str, provider: Json) -> Json:
    """Strip credentials. A custom provider keeps its address, and works once the account has a key for it."""
    if matches_any(id, BUILT_IN) or not provider.get("models"):
        return _without(provider, (*CREDENTIALS, *ROUTING))
    # Such a variable is not inherited, so only the agent's `env` can fill it.
    named = VARIABLE.fullmatch(str(provider.get("apiKey")))
    key = {"apiKey": provider["apiKey"]} if named and matches_any(named[1], DROPPED_VARIABLES) else {}
    return _without(provider, CREDENTIALS) | key


def _without(entry: Json, keys: tuple[str, ...]) -> Json:
    """Remove keys from an entry and from its models."""
    kept = {key: value for key, value in entry.items() if key not in keys}
    if isinstance(models := kept.get("models"), list):
        kept["models"] = [_without(model, keys) for model in models if isinstance(model, dict)]
    if isinstance(overrides := kept.get("modelOverrides"), dict):
        kept["modelOverrides"] = {id: _without(each, keys) for id, each in overrides.items() if isinstance(each, dict)}
    return kept


ACCOUNTS = AccountLayout(
    variable="PI_CODING_AGENT_DIR",
    default_folder=".pi/agent",
    dropped_variables=DROPPED_VARIABLES,
    shared=("settings.json", "models.json", "keybindings.json", "AGENTS.md", "skills", "extensions", "prompts"),
    filters={"models.json": _filter_models},
)
