"""Renders the Jinja2 pages, with the paths of the built bundle that they load."""

import hashlib
import json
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


class Templates:
    """The constructor reads everything from the disk, so rendering never blocks."""

    def __init__(self) -> None:
        build = _read_build()
        self.page_is_built = bool(build)
        sources = {path.name: path.read_text(encoding="utf-8") for path in (ASSETS / "templates").glob("*.html")}
        self._jinja = jinja2.Environment(loader=jinja2.DictLoader(sources), autoescape=True)
        self._jinja.globals |= {"version": termyard.__version__, **build}
        # This script blocks the page, so a browser must be able to cache it without asking again.
        self._jinja.globals["early_digest"] = hashlib.sha256((STATIC / "early.js").read_bytes()).hexdigest()[:8]

    def render(self, name: str, status_code: int = 200, /, **values: object) -> HTMLResponse:
        return HTMLResponse(self._jinja.get_template(name).render(values), status_code)


def _read_build() -> dict[str, Any]:
    """Return the build's files. The result is empty if there is no build, or an old one that lacks an entry."""
    manifest = json.loads(MANIFEST.read_bytes()) if MANIFEST.exists() else {}
    if not {"web/main.tsx", "web/login.ts", "web/plain.css"} <= manifest.keys():
        return {}

    def bundle(source: str) -> dict[str, Any]:
        """Return one entry point's files, as paths in the build folder."""
        entry = manifest[source]
        imports = [manifest[each]["file"] for each in entry.get("imports", [])]
        return {"script": entry["file"], "imports": imports, "styles": entry.get("css", [])}

    return {
        "app": bundle("web/main.tsx"),
        "login": bundle("web/login.ts"),
        "fonts": [file for file in manifest["web/main.tsx"]["assets"] if "-latin-wght-" in file],
        "plain_styles": (MANIFEST.parent / manifest["web/plain.css"]["file"]).read_text(encoding="utf-8"),
    }
