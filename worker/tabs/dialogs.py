"""The dialog, file chooser or prompt of the browser's that a page has open."""

from playwright.async_api import Dialog, FileChooser

from ...shared.replies.records import Phrase, phrase


class Dialogs:
    def __init__(self) -> None:
        self.open: Dialog | None = None
        self.count = 0
        """Of dialogs and choosers."""
        self.chooser: FileChooser | None = None
        self.prompt: Phrase | None = None
        """One of the browser's own that may be open. Only sending input can tell."""
        self._prompt_is_new = False

    def opened(self, dialog: Dialog) -> None:
        self.open = dialog
        self.count += 1

    def take(self) -> Dialog | None:
        """For whoever answers it, or has heard that it is closed."""
        dialog, self.open = self.open, None
        return dialog

    def chooser_opened(self, chooser: FileChooser) -> None:
        self.chooser = chooser
        self.count += 1

    def forget_chooser(self) -> None:
        self.chooser = None

    def prompt_may_open(self, what: Phrase) -> None:
        self.prompt = what
        self._prompt_is_new = True

    def take_new_prompt(self) -> bool:
        is_new = self._prompt_is_new
        self._prompt_is_new = False
        return is_new

    def prompt_closed(self) -> None:
        self.prompt = None
        self._prompt_is_new = False


def describe(dialog: Dialog) -> Phrase:
    if dialog.type == "beforeunload":
        return phrase("leave-page prompt")
    template = "{kind} dialog {message:q1000}" if dialog.message else "{kind} dialog"
    return phrase(template, kind=dialog.type, message=dialog.message)
