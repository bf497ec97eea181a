"""The reply to an action that nobody waited for goes into the journal, where its key will find it."""

from ...shared import wire
from ...shared.recording import masked_facts, scrubbed
from ...shared.replies.records import Secrets
from ..store import Store


def record_unclaimed(store: Store, alias: str | None, finished: wire.Finished) -> None:
    entry = store.journal.of_call(finished.call)
    if entry and not entry.outcome:
        secrets = Secrets(accounts=store.credentials.to_mask(alias) if alias else [])
        entry.facts = masked_facts(finished.facts, secrets)
        store.journal.end(entry, finished.reply.code, scrubbed(finished.reply, secrets))
