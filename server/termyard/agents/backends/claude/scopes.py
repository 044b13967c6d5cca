"""What Claude Code can be told to allow until it exits. It suggests the rules, mostly for the project's settings."""

from termyard.model.base import Json

ALL_EDITS = "all edits and common file commands, by switching to Accept edits"


def scope_of(suggestions: list[Json]) -> str | None:
    """None unless we can say what each of them does."""
    parts = list(map(_describe, suggestions))
    return "; ".join(filter(None, parts)) if parts and all(parts) else None


def for_this_session(suggestions: list[Json]) -> list[Json]:
    """Nothing, unless the user could be told what each of them does."""
    return [each | {"destination": "session"} for each in suggestions] if scope_of(suggestions) else []


def _describe(suggestion: Json) -> str | None:
    match suggestion:
        case {"type": "addRules", "behavior": "allow", "rules": [_, *_] as rules}:
            described = list(map(_describe_rule, rules))
            return "; ".join(filter(None, described)) if all(described) else None
        case {"type": "addDirectories", "directories": [_, *_] as folders}:
            return f"access to {', '.join(map(str, folders))}"
        case {"type": "setMode", "mode": "acceptEdits"}:
            return ALL_EDITS
    return None


def _describe_rule(rule: object) -> str | None:
    match rule:
        case {"toolName": "Bash", "ruleContent": str(pattern)}:
            return f"commands that match {pattern}"
        case {"toolName": str(tool), "ruleContent": str(pattern)}:
            return f"{tool} for {pattern[1:] if pattern.startswith('//') else pattern}"
        case {"toolName": str(tool)}:
            return f"every call of {tool}"
    return None
