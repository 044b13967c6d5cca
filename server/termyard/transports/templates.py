"""The Jinja2 pages, and the built bundle that they load."""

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
    script: str | None
    styles: list[str]


class Templates:
    """Reads all that it needs from the disk when it is made."""

    def __init__(self) -> None:
        self.page_is_built = MANIFEST.exists()
        self._manifest: dict[str, Any] = json.loads(MANIFEST.read_bytes()) if self.page_is_built else {}
        sources = {path.name: path.read_text(encoding="utf-8") for path in (ASSETS / "templates").glob("*.html")}
        self._jinja = jinja2.Environment(loader=jinja2.DictLoader(sources), autoescape=True)
        self._jinja.globals |= {"root": "", "version": termyard.__version__, "bundle": self._bundle}

    def render(self, name: str, status_code: int = 200, /, **values: object) -> HTMLResponse:
        return HTMLResponse(self._jinja.get_template(name).render(values), status_code)

    def _bundle(self, entry: str) -> Bundle:
        if not (chunk := self._manifest.get(entry)):
            return Bundle(None, [])
        urls = [f"/static/dist/{file}" for file in (chunk["file"], *chunk.get("css", ()))]
        script = next((url for url in urls if url.endswith(".js")), None)
        return Bundle(script, [url for url in urls if url.endswith(".css")])
