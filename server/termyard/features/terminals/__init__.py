"""Streams terminals to tabs, and takes their keystrokes, sizes and uploaded files."""
