"""A supervisor that a client has started. It takes its settings from `config.toml` alone."""

import json
import logging
import os
import sys

from ..shared.errors import FleetError
from ..shared.home import Home
from ..shared.settings import ClientSettings, SupervisorSettings
from .config import read_config, settings_from
from .daemon.election import supervise
from .link import Client

if __name__ == "__main__":
    home = Home.at(sys.argv[1])
    try:
        values = read_config(home)
        remote = Client(
            settings=settings_from(ClientSettings, values, str(home.config)),
            search_path=os.environ.get("PATH", os.defpath),
        )
        settings = settings_from(SupervisorSettings, values, str(home.config))
        supervise(home, settings, remote, on_demand=True, announce=logging.warning, is_next="--next" in sys.argv[2:])
    except FleetError as error:
        print(json.dumps([error.code, error.message]))  # For the client that is waiting.
        sys.exit(1)
