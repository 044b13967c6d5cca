"""Runs the `termyard` command, as `python -m termyard`."""

from termyard.cli.main import main

main()
