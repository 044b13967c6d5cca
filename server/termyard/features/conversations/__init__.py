"""Restarts, parks, forks and reopens sessions, keeping their conversations."""

from termyard.features.conversations.operations import module
from termyard.features.conversations.restarts import Conversations

__all__ = ["Conversations", "module"]
