"""The names that are suggested for new branches."""

import pytest

from termyard.features.git.branches import free_name, stem_of


@pytest.mark.parametrize(
    ("prompt", "stem"),
    [
        ("Can you please fix the café's login page, then test it", "fix-cafes-login-page"),
        ("Add retries. Use the backoff library for that", "add-retries"),
        ("Hi! I want you to speed up src/api/search.py", "speed-up-search"),
        ("Fix https://github.com/example/app/issues/412", "fix-issue-412"),
        ("Upgrade to Python 3.12", "upgrade-python-3-12"),
        ("Add CI/CD, e.g. for the API", "add-ci-cd-api"),
        ("修" * 30, "修" * 20),
        ("Internationalisation configuration documentation update", "internationalisation"),
        ("ログインを直す", "ログインを直す"),
        ("लॉगिन ठीक करें", "लॉगिन-ठीक-करें"),
        (" ?! 🙂", ""),
    ],
)
def test_a_name_has_the_first_telling_words(prompt, stem):
    assert stem_of(prompt) == stem


def test_a_number_makes_it_free():
    assert free_name("fix", ["Fix/old", "fix-2"]) == "fix-3"
    assert free_name("main/fix", ["main"]) == "main/fix"
