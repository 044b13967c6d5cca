"""Alerts the user, in a tab, by push or by webhook, when a session needs them."""
