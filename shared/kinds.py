"""The kinds of instance, and what each can do. Code asks for a capability, not for a kind."""

from enum import StrEnum


class Kind(StrEnum):
    SCRATCH = "scratch"
    """A browser of ours, with a context for each session."""
    PROFILE = "profile"
    """A browser of ours, with one context for all sessions: a profile, or a copy of one."""
    ATTACHED = "attached"
    """Someone else's browser, at a DevTools address."""
    EXTENSION = "extension"
    """A person's own Chrome, through our relay to the extension."""

    @property
    def shares_context(self) -> bool:
        """Whether all sessions are in one context, with one set of logins."""
        return self is not Kind.SCRATCH

    @property
    def owns_browser(self) -> bool:
        """Whether we start, watch, checkpoint and end its browser."""
        return self in (Kind.SCRATCH, Kind.PROFILE)

    @property
    def has_full_access(self) -> bool:
        """False if only shared tabs can be reached, each on its own origin and through a part of the protocol."""
        return self is not Kind.EXTENSION

    @property
    def uses_bridge(self) -> bool:
        """Whether its browser connects to us, when it likes. The instance waits for it, and needs its own grant."""
        return self is Kind.EXTENSION

    @property
    def detaches_when_unused(self) -> bool:
        """Whether being attached is a nuisance: Chrome shows a bar for as long as its tabs are debugged."""
        return self is Kind.EXTENSION
