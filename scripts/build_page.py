"""Wheel build hook: builds the page with npm and packs it, so that installing the wheel needs no Node."""

import shutil
import subprocess
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildPage(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # A checkout serves its own folders, and `make` builds the page.
        npm = shutil.which("npm")
        if npm is None:
            raise RuntimeError("Building Termyard from source needs Node 20 or later. Install it, or use a wheel.")
        subprocess.run([npm, "ci", "--include=dev"], cwd=self.root, check=True, timeout=900)
        subprocess.run([npm, "run", "build"], cwd=self.root, check=True, timeout=900)
        build_data["force_include"] |= {"templates": "termyard/templates", "static": "termyard/static"}
