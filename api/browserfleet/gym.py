"""`from browserfleet.gym import BrowserEnv`, which also registers `browserfleet/Browser-v0`."""

from browserfleet.supervisor.client.gym import KINDS, BrowserEnv, action

__all__ = ["KINDS", "BrowserEnv", "action"]
