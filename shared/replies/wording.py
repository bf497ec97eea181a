"""The sentences for actions, events and notes, in either dialect.

A place in a template names a value, or else one of the dialect's words, such as `{browser_snapshot}`. After a colon:

| value | format | gives |
|---|---|---|
| text | `80`, `q`, `q80` | cut after that many characters; in quotes; both |
| text | `block80` | its own lines, not indented |
| text | `path` | with only an account's secrets masked |
| list | as for text | its members, with commas between |
| number | `#tab`, or any of Python's | `1 tab`, `2 tabs` |
| element | `place`, `ref`, `place ref` | with its record; with its ref; both |
| tab | `capital` | `Tab 0` |
"""

from .records import ActionKind, EventKind

ACTIONS: dict[ActionKind, str] = {
    "navigated": "",
    "clicked": "Clicked {target}.",
    "double_clicked": "Double-clicked {target}.",
    "hovered": "Hovered over {target}.",
    "dragged": "Dragged {target} onto {onto}.",
    "dragged_before": "Dragged {target} to before {onto}.",
    "dragged_after": "Dragged {target} to after {onto}.",
    "dropped": "Dropped on {target}.",
    "typed": "Typed into {target}.",
    "typed_secret": "Typed the secret {name:q} into {target}.",
    "typed_keys": "Typed the text.",
    "pressed": "Pressed {key}.",
    "selected": "Selected {options:q} in {target}.",
    "set": "Set {target} to {value:q}.",
    "scrolled": "Scrolled {direction} in {area}.",
    "chose_files": "Chose {files:q}.",
    "cancelled_chooser": "Cancelled the file chooser.",
    "accepted_dialog": "Accepted the {dialog}.",
    "dismissed_dialog": "Dismissed the {dialog}.",
    "moved_mouse": "Moved to {x:g}, {y:g}.",
    "clicked_point": "Clicked at {x:g}, {y:g}.",
    "dragged_mouse": "Dragged to {x:g}, {y:g}.",
    "held_button": "The {button} button is down.",
    "released_button": "The {button} button is up.",
    "turned_wheel": "Turned the wheel.",
}

EVENTS: dict[EventKind, str] = {
    "dialog_open": "The {dialog} is open{place}: answer it with {browser_handle_dialog}.",
    "dialog_dismissed": "The {dialog} was dismissed, since a script connected.",
    "chooser_open": "A file chooser is open: answer it with {browser_file_upload}.",
    "console_message": "Console {level}: {text:200}{others}",
    "console_error": "Console error: {text:200}{others}",
    "popup_opened": "New {tab} opened: {url:200}. Go there with {browser_tabs_select}.",
    "popup_refused": "A popup was closed, since you have {limit} tabs (--max-tabs): {url:200}",
    "popup_lost": "The popup {url:200} is lost: it needs the page that opened it.",
    "tab_closed": "{tab:capital} was closed: {url:200}",
    "back_in_opener": "A person had driven that tab, so you are back in {tab}, which opened it: {url:200}",
    "tab_withdrawn": "{tab:capital} was closed or withdrawn, or detached, or left its shared site: {url:200}",
    "tab_ended": "{tab:capital} was closed, and is not reopened, since {cause}: {url:200}",
    "flooded": "{tab:capital} sent a flood: {loss}. The page itself is not affected.",
    "tab_lost": "The tab {url:200} is gone.",
    "tab_reloaded": "{tab:capital} {fault} and was reloaded, with its form input. Page memory and its refs are gone.",
    "tab_left_blank": "{tab:capital} {fault} again on {url:500}, so it was left blank.",
    "form_not_resent": "{tab:capital} shows a saved copy of the answer to a form, which was not sent again.",
    "load_failed": "The tab could not load {url:300} again: {cause}.",
    "led_elsewhere": "The tab was at {before:200}, which has now led to {url:200}. A login may have ended.",
    "still_reopening": "The tab is still being brought back to {url:200}. Wait for it with {browser_wait_for}.",
    "state_lost": "The page is not as it was:{losses}",
    "writes_held": "While its state was put back, the page tried to write, which was stopped: {requests:150}",
    "script_ended": "A script kept the page from responding, and was ended.",
    "downloaded": "Downloaded {name:q} to {path:path} ({size:,} bytes)",
    "download_failed": "The download of {name:q} failed: {cause}",
    "download_elsewhere": "The browser is saving {name:q} in its own folder.",
    "offline": "Another session has taken this profile offline.",
    "prompt_dismissed": "The browser asked whether to open {url:100} in another program, which was declined.",
    "prompt_open": "The browser shows its own {what}, which no tool can answer.{advice}",
}

NOTES = {
    "lines": "{count:#line} cut: {browser_snapshot} offset={offset}{or_find}",
    "options": "{count:#more option}: {listing_options}",
    "alike": "{count:#more line} changed in the same way",
    "beside": "{count:,} more beside other lines: see {browser_snapshot}",
    "removed": "{count:,} more removed",
    "thinned": "{count:,} {role} lines removed; what is left is above",
    "emptied": "{count:,} {role} lines removed; none is left",
    "thinned_long": "{count:,} {role} lines removed; left are those above and {offset:,} more: see {browser_snapshot}",
    "covered": "What was shown before is out of reach while the {role} is open",
    "uncovered": "The page is in reach again, with its {refs}, and otherwise as it was",
    "repeated": "as before: {first} to {last}",
    "repeats": "What earlier pages showed is left out. Its links to pages keep their {refs}; {finding_others}",
    "changes": "More changes are cut: see {browser_snapshot}{or_find}",
    "rest": "The rest is cut: see {browser_snapshot} with an offset{or_find}",
    "frame_silent": "not loaded, or not answering: {browser_hover} scrolls to a lazy frame",
    "frame_private": "another site's, and not shared",
    "frames": "not read, since the page shows more than {count} frames",
}

STATES = {
    "pixels": "[pixels only: see it with {browser_take_screenshot}]",
    "excerpt": "[changed lines only]",
    "pdf": "[get its text with {browser_read}]",
    "virtual": "[renders only the rows in view: get the rest with {browser_read}]",
}

EMPTY_SNAPSHOTS = {
    "blank": "The tab is blank: use {browser_navigate}.",
    "nothing": "The page shows nothing. It may still be loading: use {browser_wait_for}, or {browser_take_screenshot}.",
    "no_match": "Nothing matches.",
}

CELL_REFS = "To act on a cell, add its number to its row's: {example}"
AFTER_PENDING = "If the result is missing, use {browser_wait_for}."
MARKERS = {"+": "added", "~": "changed", ">": "moved", "x": "removed"}
