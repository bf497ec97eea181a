"""The tools that the supervisor runs itself. Importing a topic enters its handlers."""

from . import accounts, cdp_addresses, flows, instances, leases, profiles
from .handlers import HANDLERS

__all__ = ["HANDLERS", "accounts", "cdp_addresses", "flows", "instances", "leases", "profiles"]
