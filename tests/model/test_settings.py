"""Loading settings from flags, variables and the config file."""

import pytest

from termyard.model.errors import BadUsage
from termyard.model.settings import load_settings


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TERMYARD_CONFIG", "~/my config.toml")
    return tmp_path / "my config.toml"


def test_a_flag_overrides_a_variable_which_overrides_the_file(config, monkeypatch):
    config.write_text('port = 1\nhost = "file"\nsave_screens = false')
    monkeypatch.setenv("TERMYARD_PORT", "2")
    monkeypatch.setenv("TERMYARD_HOST", "variable")
    monkeypatch.setenv("TERMYARD_PUBLIC_URL", "https://a.test, http://b.test:81")

    settings = load_settings(port=3, host=None)

    assert (settings.port, settings.host, settings.save_screens) == (3, "variable", False)
    assert list(map(str, settings.public_url)) == ["https://a.test/", "http://b.test:81/"]


@pytest.mark.parametrize("folder", ["~/dätä", "dätä"])
def test_a_file_from_a_windows_editor_works(config, folder):
    config.write_bytes(f'\ufeffport = 1\r\ndata_dir = "{folder}"\r\n'.encode())
    assert load_settings().data_dir == config.parent / "dätä"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("prot = 1", "unknown key 'prot'. Valid keys: .*port"),
        ('port = "high"', "`port` must be a whole number"),
        ("port = ", "not valid TOML"),
        ('public_url = "dev.example.test"', "public_url"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(config, text, words):
    config.write_text(text)
    with pytest.raises(BadUsage, match=f"my config.toml.*{words}"):
        load_settings()


def test_a_named_file_must_exist(config):
    with pytest.raises(BadUsage, match="cannot be read"):
        load_settings()
