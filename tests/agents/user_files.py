"""The user's own instructions, skills and hooks for each CLI, with markers that show a test that they apply."""

from tests.agents.install import write

OWN_MODEL = "home-grown"
INSTRUCTION = "Always answer as a lighthouse keeper would."
SKILL = "polish-the-lens"
GATEWAY_HEADER = "X-Gateway-Pass"


def write_guidance(folder, instruction_file):
    write(folder / instruction_file, INSTRUCTION)
    write(folder / "skills" / SKILL / "SKILL.md", f"---\nname: {SKILL}\ndescription: For a dull lens.\n---\nRub it.\n")


def marker_file(server):
    """The file that the user's hook, plug-in or extension makes when it runs."""
    return server.root / "users-code-ran"


def command_hooks(server, *events):
    return {event: [{"hooks": [{"type": "command", "command": f"touch {marker_file(server)}"}]}] for event in events}


def marker_module(server):
    return f'import {{ writeFileSync }} from "node:fs";\nwriteFileSync("{marker_file(server)}", "");\n'


def project(server):
    """The project folder. It is outside home, or a CLI would take the home folder's files for the project's."""
    return server.root / "project"
