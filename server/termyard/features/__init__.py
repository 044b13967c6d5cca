"""What the product does: one folder or file for each feature. `pyproject.toml` lists their layers."""
