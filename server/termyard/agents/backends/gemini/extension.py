"""The extension that `termyard integrate` installs, since Gemini takes no hooks or MCP servers at launch.

It is loaded in all of the user's sessions. So each of its MCP servers runs a script from our launch's folder, and
outside Termyard a stub with no tools.
"""

import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from termyard.agents.arguments import Attachment
from termyard.agents.mcp import Mcp, McpSite, NotSetUp, start_script
from termyard.agents.status_sources import INTEGRATION_MARK

FOLDER = ".gemini/extensions/termyard"
MANIFEST = f"{FOLDER}/gemini-extension.json"
VARIABLE = "TERMYARD_MCP_FOLDER"
MCP_SCRIPT = f"""# {INTEGRATION_MARK}
[ -n "${VARIABLE}" ] && [ -f "${VARIABLE}/mcp-$1.sh" ] && exec /bin/sh "${VARIABLE}/mcp-$1.sh"
exec node "$(dirname "$0")/stand-in.mjs"
"""
STUB_SERVER = f"// {INTEGRATION_MARK}\n{files(__package__).joinpath('stand-in.mjs').read_text()}"


def _files(names: Sequence[str]) -> dict[str, str]:
    manifest = {
        "name": "termyard",
        "version": "1.0.0",
        "description": f"Connects to Termyard from inside its terminals. {INTEGRATION_MARK}.",
        "mcpServers": {name: {"command": "/bin/sh", "args": ["${extensionPath}/mcp.sh", name]} for name in names},
    }
    return {
        f"{FOLDER}/mcp.sh": MCP_SCRIPT,
        f"{FOLDER}/stand-in.mjs": STUB_SERVER,
        MANIFEST: json.dumps(manifest, indent=2),
    }


def _attach(site: McpSite) -> Attachment:
    try:
        manifest = Path(site.env["HOME"], site.env.get("GEMINI_CLI_HOME") or ".", MANIFEST).read_bytes()
        known = set(json.loads(manifest)["mcpServers"])
    except (OSError, ValueError, LookupError, TypeError):
        known = set()
    if not known.issuperset(site.servers):
        raise NotSetUp("Run `termyard integrate gemini`, and restart it.")
    scripts = {site.folder / f"mcp-{name}.sh": start_script(server) for name, server in site.servers.items()}
    return Attachment(files=scripts, env={VARIABLE: str(site.folder)})


MCP = Mcp(
    attach=_attach,
    integration=_files,
    remedy="Type /mcp there to see why. Gemini starts no MCP server in a folder that is not trusted.",
)
