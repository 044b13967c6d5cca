"""Shows terminals in tabs, and takes their keystrokes, sizes and uploaded files."""
