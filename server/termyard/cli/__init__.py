"""The command line. Only `serve` assembles the product; the other commands are thin clients."""
