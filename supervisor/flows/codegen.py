"""--codegen: a call's Playwright code in its reply."""

import contextlib

from ...shared.settings import ClientSettings
from ...shared.text import byte_size
from ..history.records import OK, Record, Step
from .actions import actions_in
from .building import Builder
from .flow import Flow
from .languages import LANGUAGES
from .scripts import NoEquivalent, StepWriter


def with_code(reply: str, record: Record, settings: ClientSettings) -> str:
    """The code is left out if the reply has no room for it."""
    builder = Builder([])
    steps = builder.steps_for(actions_in([Step(number=0, started_at=0, outcome=OK, record=record)], []))
    language = LANGUAGES[settings.codegen]()
    writer = StepWriter(language, Flow(steps=steps, parameters=builder.parameters.all), inlines_values=True)
    rows: list[str] = []
    for step in steps:
        with contextlib.suppress(NoEquivalent):
            rows += [language.statement(language.awaited(call)) for call in writer.calls(step)]
    longer = "\n".join([reply, "### Ran Playwright code", f"```{language.FENCE}", *rows, "```"])
    return longer if rows and byte_size(longer) <= settings.max_reply else reply
