"""The dialog or file chooser that a page has open."""

from playwright.async_api import Dialog, FileChooser

from ...shared.replies.records import Phrase, phrase


class Dialogs:
    def __init__(self) -> None:
        self.open: Dialog | None = None
        self.chooser: FileChooser | None = None

    def opened(self, dialog: Dialog) -> None:
        self.open = dialog

    def take(self) -> Dialog | None:
        """For whoever answers it, or has heard that it is closed."""
        dialog, self.open = self.open, None
        return dialog

    def chooser_opened(self, chooser: FileChooser) -> None:
        self.chooser = chooser

    def forget_chooser(self) -> None:
        self.chooser = None


def describe(dialog: Dialog) -> Phrase:
    if dialog.type == "beforeunload":
        return phrase("leave-page prompt")
    template = "{kind} dialog {message:q1000}" if dialog.message else "{kind} dialog"
    return phrase(template, kind=dialog.type, message=dialog.message)
