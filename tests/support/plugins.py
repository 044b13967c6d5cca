"""Installs plug-ins for a server."""

import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "example_plugin"


def install_example(folder):
    pip = [sys.executable, "-m", "pip", "install", "--no-build-isolation", "--no-deps", "--no-index", "--target"]
    subprocess.run([*pip, folder, EXAMPLE], check=True, capture_output=True, timeout=100)
    return folder


def install_source(server, name, source, entry_points):
    """Installs `source` as a one-file package on the server's PYTHONPATH."""
    (metadata := server.root / "site" / f"{name}-1.0.dist-info").mkdir(parents=True)
    (metadata / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(entry_points)
    (metadata.parent / f"{name}.py").write_text(source)
    server.env["PYTHONPATH"] = str(metadata.parent)
    return server
