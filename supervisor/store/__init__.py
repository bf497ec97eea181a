"""The registry. The supervisor is its only writer."""

from ...shared.home import Home
from .cdp_addresses import CdpAddresses
from .checkpoints import Checkpoints
from .credentials import Credentials
from .flow_runs import FlowRuns
from .history import History
from .journal import Journal
from .profiles import Accounts, Profiles
from .registry import Registry
from .savepoints import Savepoints
from .tokens import Tokens
from .vault import Vault


class Store:
    def __init__(self, home: Home) -> None:
        self.registry = Registry(home.registry)
        self.vault = Vault(self.registry, home)
        self.credentials = Credentials(self.registry, self.vault)
        self.profiles = Profiles(self.registry, self.vault)
        self.accounts = Accounts(self.registry)
        self.checkpoints = Checkpoints(self.registry)
        self.journal = Journal(self.registry, home.root / "journal.key")
        self.flow_runs = FlowRuns(self.registry)
        self.history = History(home.history)
        self.tokens = Tokens(self.registry)
        self.savepoints = Savepoints(self.registry)
        self.cdp_addresses = CdpAddresses(self.registry, self.vault)
