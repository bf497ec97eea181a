"""A flow's step in a few words."""

import msgspec

from ...shared.traces import FlowTarget, in_words
from .flow import TARGET_KEYS, FlowStep


def step_in_words(step: FlowStep) -> str:
    holders = [step.arguments, *step.arguments.get("fields", [])]
    targets = [msgspec.convert(each[key], FlowTarget) for each in holders for key in TARGET_KEYS if key in each]
    subject = ", ".join(map(in_words, targets[:3])) or step.arguments.get("url") or step.arguments.get("key") or ""
    return f"{step.tool} {subject}".strip()
