"""The product's features, one folder or file each. `pyproject.toml` lists their layers."""
