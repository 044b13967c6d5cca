"""Loads a command's settings, and picks this machine's data folder if none is given."""

from pathlib import Path

from termyard.model import settings as base
from termyard.model.settings import Settings
from termyard.store.folder import DataFolder, find_data_folder, known_folders


def load_settings(**flags: object) -> Settings:
    settings = base.load_settings(**flags)
    if "data_dir" in settings.model_fields_set:
        return settings
    return settings.model_copy(update={"data_dir": find_data_folder(settings.data_dir)})


def load_data_dir(**flags: object) -> Path:
    """Find the data folder. The config file is read only if needed, so a typo in it locks nobody out."""
    return base.given_data_dir(flags) or load_settings(**flags).data_dir


def other_folders(own: DataFolder) -> str:
    """List the data folders of machines that share this home folder. One may be this machine's, under an old name."""
    folders = known_folders(base.default_data_dir())
    if own.path not in [folder.path for folder in folders]:
        return ""
    others = [(folder.owner(), folder.path) for folder in folders if folder.path != own.path]
    return " ".join(f"The data of {owner.name} is in {path}." for owner, path in others if owner)
