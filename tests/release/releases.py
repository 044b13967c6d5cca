"""The releases that must stay compatible, and the breaks that were made on purpose."""

import re
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
KEPT = Path(__file__).with_name("kept")

# Each version with its commit. After adding one, run `python -m tests.release.record VERSION`.
RELEASES = {"0.1.0": "fa5bf8c"}

# Each key is a line that a failing test has printed, with `*` for any text. Its value is what CHANGELOG.md says of it.
# For example: {"*.can_park is gone": "Sessions no longer have `can_park`."}
DELIBERATE_BREAKS = {
    "a browser's cookie no longer signs it in": "Sign in once more in each browser",
    "/api/config.*.env.* was *, and is '***'": "in place of an agent's `env` values",
    "/api/alerts.webhook.url was *, and is '*/***'": "and the webhook's path",
    "reopened session.api_key_variable was None, *": "A key in that `env` now applies under an account too.",
    "/api/inbox.sessions had a length of 2, and has 8": "`inbox.list` also has sessions that have stalled",
    "POST /api/sessions/{id}/prompt no longer answers 204": "`session.prompt` answers 200 with a `delivery`",
    "POST /api/sessions/{id}/follow-ups/{follow_up}/send no longer answers 204": "`followup.send`. Accept any 2xx",
}


def assert_no_breaks(breaks):
    patterns = [re.escape(each).replace(r"\*", ".*") for each in DELIBERATE_BREAKS]
    unlisted = [each for each in breaks if not any(re.fullmatch(pattern, each) for pattern in patterns)]
    assert not unlisted, "\n".join(["Fix these, or list them in tests/release/releases.py:", *unlisted])
