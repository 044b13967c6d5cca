"""One module per CLI family. Each names its `BACKEND`, and the registry finds it."""
