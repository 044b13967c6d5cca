"""Writes requirements.lock from the installed packages, and checks that no supported system needs a compiler for it.

With `--check`, it only checks.
"""

import subprocess
import sys
import tempfile
from importlib.metadata import distribution
from itertools import product
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

LOCK = Path(__file__).parents[1] / "requirements.lock"
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
# pip takes a tag of macOS to include the earlier ones, but not a tag of glibc.
GLIBC = ("manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, 29)))
# The wheel tags of each `sys_platform` and `platform_machine`.
SYSTEMS = {
    ("darwin", "x86_64"): ["macosx_13_0_x86_64"],
    ("darwin", "arm64"): ["macosx_13_0_arm64"],
    ("linux", "x86_64"): [f"{tag}_x86_64" for tag in GLIBC],
    ("linux", "aarch64"): [f"{tag}_aarch64" for tag in GLIBC],
}
# The last version with a wheel for Intel Macs. pyproject.toml has the same limit.
LAST_FOR_INTEL_MACS = {"cryptography": "48.0.1"}
INTEL_MAC = 'sys_platform == "darwin" and platform_machine == "x86_64"'
OTHER_SYSTEM = 'sys_platform != "darwin" or platform_machine != "x86_64"'
# It is published only as source, which is plain Python.
WITHOUT_WHEEL = {"http-ece"}


def write_lock() -> None:
    lines = []
    for pin in subprocess.check_output([*PIP, "list", "--format=freeze", "--exclude-editable"], text=True).split():
        name = Requirement(pin).name
        if version := LAST_FOR_INTEL_MACS.get(name):
            lines += [f"{pin}; {OTHER_SYSTEM}", f"{name}=={version}; {INTEL_MAC}"]
        elif name not in ("pip", "setuptools"):
            lines.append(pin)
    LOCK.write_text("".join(f"{line}\n" for line in lines))


def runtime_pins(markers: dict[str, str]) -> list[str]:
    """Return the lock's pins for what Termyard needs on one system. pip would apply the markers of this one."""

    def applies(requirement: Requirement, extras: set[str]) -> bool:
        return any(not requirement.marker or requirement.marker.evaluate(markers | {"extra": e}) for e in {"", *extras})

    locked = (Requirement(line) for line in LOCK.read_text().splitlines())
    versions = {canonicalize_name(pin.name): next(iter(pin.specifier)).version for pin in locked if applies(pin, set())}
    pins, seen, queue = set(), set(), [Requirement("termyard")]
    while queue:
        parent = queue.pop()
        for needed in map(Requirement, distribution(parent.name).requires or ()):
            if applies(needed, parent.extras) and needed not in seen:
                name = canonicalize_name(needed.name)
                if name not in versions or not needed.specifier.contains(versions[name], prereleases=True):
                    sys.exit(f"{parent.name} needs {needed}, which {LOCK.name} does not give for {markers}.")
                seen.add(needed)
                queue.append(needed)
                if name not in WITHOUT_WHEEL:
                    pins.add(f"{name}=={versions[name]}")
    return sorted(pins)


def check_wheels() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for ((system, machine), tags), python in product(SYSTEMS.items(), PYTHONS):
            pins = runtime_pins({"sys_platform": system, "platform_machine": machine, "python_version": python})
            wheels = (path.name.split("-") for path in Path(folder).glob("*py3-none-any.whl"))
            portable = {f"{canonicalize_name(name)}=={version}" for name, version, *_ in wheels}
            target = [f"--python-version={python}", *(f"--platform={tag}" for tag in tags)]
            download = [*PIP, "download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest", folder, *target]
            if subprocess.call([*download, *(pin for pin in pins if pin not in portable)]):
                sys.exit(f"A package has no wheel for Python {python} on {system} {machine}.")


if __name__ == "__main__":
    if sys.argv[1:] != ["--check"]:
        write_lock()
    check_wheels()
