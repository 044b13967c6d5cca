"""Termyard runs coding agents and shells in real terminals, and shows them on a canvas in a browser."""

__version__ = "0.1.0"
