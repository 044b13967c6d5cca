"""The Jinja2 pages, and the built bundle that they load."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
from starlette.responses import HTMLResponse

import termyard

PACKAGE = Path(termyard.__file__).parent
# A wheel carries both folders inside the package. A checkout has them at its root.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parents[1]
STATIC = ASSETS / "static"
MANIFEST = STATIC / "dist" / "manifest.json"


@dataclass(frozen=True)
class Bundle:
    """Paths in the folder of the build."""

    script: str
    imports: list[str]
    styles: list[str]


class Templates:
    """Reads all that it needs from the disk when it is made."""

    def __init__(self) -> None:
        build = _read_build()
        self.page_is_built = bool(build)
        sources = {path.name: path.read_text(encoding="utf-8") for path in (ASSETS / "templates").glob("*.html")}
        self._jinja = jinja2.Environment(loader=jinja2.DictLoader(sources), autoescape=True)
        self._jinja.globals |= {"version": termyard.__version__, **build}
        # It holds up the page, so a browser must be able to keep it without asking.
        self._jinja.globals["early_digest"] = hashlib.sha256((STATIC / "early.js").read_bytes()).hexdigest()[:8]

    def render(self, name: str, status_code: int = 200, /, **values: object) -> HTMLResponse:
        return HTMLResponse(self._jinja.get_template(name).render(values), status_code)


def _read_build() -> dict[str, Any]:
    """Empty without a build, and for a checkout's earlier build that lacks one of today's entries."""
    manifest = json.loads(MANIFEST.read_bytes()) if MANIFEST.exists() else {}
    if not {"web/main.tsx", "web/login.ts", "web/plain.css"} <= manifest.keys():
        return {}

    def bundle(source: str) -> Bundle:
        entry = manifest[source]
        imports = [manifest[each]["file"] for each in entry.get("imports", [])]
        return Bundle(entry["file"], imports, entry.get("css", []))

    return {
        "app": bundle("web/main.tsx"),
        "login": bundle("web/login.ts"),
        "font": next(file for file in manifest["web/main.tsx"]["assets"] if "-latin-wght-" in file),
        "plain_styles": (MANIFEST.parent / manifest["web/plain.css"]["file"]).read_text(encoding="utf-8"),
    }
