"""The tools that the supervisor runs itself. Importing a topic enters its handlers."""

from . import accounts, flows, instances, profiles
from .handlers import HANDLERS

__all__ = ["HANDLERS", "accounts", "flows", "instances", "profiles"]
