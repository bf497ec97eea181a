"""Tool handlers, by topic. Importing a topic enters its handlers."""

import importlib
import pkgutil

from .handlers import perform

__all__ = ["perform"]

for topic in pkgutil.walk_packages(__path__, f"{__name__}."):
    importlib.import_module(topic.name)
