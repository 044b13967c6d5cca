"""Storage on disk: the data folder and its database."""
