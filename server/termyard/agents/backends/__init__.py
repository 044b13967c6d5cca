"""One module per CLI family. The registry loads the `BACKEND` of each."""
