"""Identifies a machine, to tell which machine a data folder belongs to."""

import ctypes
import os
import socket
import sys
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil
from pydantic import BaseModel

MACHINE_ID_FILES = (Path("/etc/machine-id"), Path("/var/lib/dbus/machine-id"))
# Linux gives its first pid namespace this number.
FIRST_PID_NAMESPACE = "pid:[4026531836]"
NETWORK_FILESYSTEMS = (
    *("nfs", "cifs", "smb", "afs", "afpfs", "webdav", "lustre", "gpfs", "ceph", "glusterfs", "beegfs", "panfs"),
    *("wekafs", "gfs2", "ocfs2", "9p", "virtiofs", "vboxsf", "sshfs", "juicefs", "mfs"),
)


class MachineIdentity(BaseModel):
    """Identifies a machine by name and id: a laptop changes its name, clones share an id, and a container has none."""

    name: str
    id: str
    is_container: bool
    # The machine reaches the folder over a network.
    is_mounted: bool

    @classmethod
    def this_machine(cls, folder: Path) -> Self:
        return cls(
            name=socket.gethostname(), id=_machine_id(), is_container=_is_container(), is_mounted=_is_mounted(folder)
        )

    def is_same(self, other: Self) -> bool:
        return (self.name, self.id, self.is_container) == (other.name, other.id, other.is_container)

    def resembles(self, other: Self) -> bool:
        is_alike = self.name == other.name or (self.id != "" and self.id == other.id)
        return is_alike and self.is_container == other.is_container

    def may_replace(self, other: Self) -> bool:
        """Whether this may be the other's successor: a new container, or a new system with its disk or backup."""
        if self.is_container or other.is_container:
            return self.is_container and other.is_container
        return not (self.is_mounted or other.is_mounted)


def _machine_id() -> str:
    """Return the system's machine id, or an empty string."""
    if sys.platform == "darwin":
        found, timeout = ctypes.create_string_buffer(16), (ctypes.c_long * 2)(1, 0)
        return "" if ctypes.CDLL(None).gethostuuid(found, timeout) else uuid.UUID(bytes=found.raw).hex
    for file in MACHINE_ID_FILES:
        with suppress(OSError, ValueError):
            return uuid.UUID(file.read_text().strip()).hex
    return ""


def _is_container() -> bool:
    with suppress(OSError):
        return os.readlink("/proc/self/ns/pid") != FIRST_PID_NAMESPACE  # noqa: PTH115 (it is no path)
    return False


def _is_mounted(folder: Path) -> bool:
    folder = folder.resolve()
    with suppress(OSError, ValueError):
        mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.is_relative_to(mount.mountpoint)]
        nearest = max(reversed(mounts), key=lambda mount: len(mount.mountpoint))  # The last of equal mounts is on top.
        return nearest.fstype.removeprefix("fuse.").startswith(NETWORK_FILESYSTEMS)
    return False
