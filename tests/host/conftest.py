import shutil

import pytest

from termyard.transports.templates import ASSETS, PACKAGE


@pytest.fixture
def installation(stopped_server):
    """A copy of the package that the server runs from, for a test to upgrade or to break."""
    copy = stopped_server.root / "site" / "termyard"
    shutil.copytree(PACKAGE, copy)
    for folder in ("templates", "static"):
        (copy / folder).symlink_to(ASSETS / folder)
    stopped_server.env["PYTHONPATH"] = str(copy.parent)
    return copy
