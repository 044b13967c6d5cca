"""What the user of each CLI has set up, with the signs by which a test sees it in force."""

from tests.agents.install import write

OWN_MODEL = "home-grown"
INSTRUCTION = "Always answer as a lighthouse keeper would."
SKILL = "polish-the-lens"
GATEWAY_HEADER = "X-Gateway-Pass"


def write_guidance(folder, instruction_file):
    write(folder / instruction_file, INSTRUCTION)
    write(folder / "skills" / SKILL / "SKILL.md", f"---\nname: {SKILL}\ndescription: For a dull lens.\n---\nRub it.\n")


def trace(server):
    """The file that the user's hook, plug-in or extension makes when it runs."""
    return server.root / "users-code-ran"


def command_hooks(server, *events):
    return {event: [{"hooks": [{"type": "command", "command": f"touch {trace(server)}"}]}] for event in events}


def tracing_module(server):
    return f'import {{ writeFileSync }} from "node:fs";\nwriteFileSync("{trace(server)}", "");\n'


def project(server):
    """Outside the home folder, whose files a CLI would otherwise find as the project's."""
    return server.root / "project"
