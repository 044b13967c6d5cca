"""The settings of a command, with this machine's own data folder where none is given."""

from pathlib import Path

from termyard.model import settings as stated
from termyard.model.settings import Settings
from termyard.store.default_folder import find_data_folder, known_folders
from termyard.store.folder import DataFolder


def load_settings(**flags: object) -> Settings:
    """`flags` holds None for a flag that was not given."""
    settings = stated.load_settings(**flags)
    if "data_dir" in settings.model_fields_set:
        return settings
    return settings.model_copy(update={"data_dir": find_data_folder(settings.data_dir)})


def load_data_dir(**flags: object) -> Path:
    """Reads the config file only if it must, so that a typo there doesn't stand between a user and the server."""
    return stated.given_data_dir(flags) or load_settings(**flags).data_dir


def other_folders(own: DataFolder) -> str:
    """Says where the data of other machines with this home folder is, since one of them may have become this one."""
    folders = known_folders(stated.usual_data_dir())
    if own.path not in [folder.path for folder in folders]:
        return ""
    others = [(folder.owner(), folder.path) for folder in folders if folder.path != own.path]
    return " ".join(f"That of {owner.name} is in {path}." for owner, path in others if owner)
