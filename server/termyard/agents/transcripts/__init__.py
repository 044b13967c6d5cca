"""Reads the conversations that CLIs save: live for status, and in pages for the transcript viewer."""
