"""Making parameters of what was typed, and finding their values again in the words of later steps."""

import itertools
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from pathlib import PureWindowsPath
from urllib.parse import unquote_plus, urlsplit

from ...shared.replies.masking import MASK
from ...shared.traces import FlowTarget
from ...shared.wildcards import ANY, plain
from ..history.records import UNNAMED
from .flow import Secret
from .placeholders import OPEN, escaped, pieces, placeholder

LONGEST_NAME = 50
LONGEST_ECHO = 200
MOST_LOOKED_FOR = 50
_WORD_WITH_DIGIT = re.compile(r"[!-~]*\d[!-~]*")
"""In ASCII, since a script with no spaces has whole sentences between two."""
_LONG_NUMBER = re.compile(r"\d{3,}")
_OPEN_RUN = re.compile(rf"{ANY}(?:\W*{ANY})+")


def name_of_field(target: FlowTarget) -> str:
    record = next((text for _, text in target.record_labels), "")
    is_form_row = record.endswith((":", "*")) or not target.column
    sources = [target.name, target.hint, record if is_form_row else target.column, target.after, target.before]
    words = re.sub(rf"[{{}}={ANY}]|{MASK}", " ", next(filter(None, sources), target.role)).split()
    name = " ".join(word for word, _ in itertools.groupby(words))
    return textwrap.shorten(name, LONGEST_NAME, placeholder="").strip(":*\uff1a ") or name[:LONGEST_NAME] or "value"


def _is_telling(value: str) -> bool:
    """Whether it is unlikely to stand in a text by chance."""
    return len(value) >= (3 if any(map(str.isalpha, value)) else 4)


def _as_words(value: str) -> str:
    words = r"\s+".join(map(re.escape, value.split()))
    is_spaced = value.isascii() or any(character.lower() != character.upper() for character in value)
    return rf"(?<!\w){words}(?!\w)" if is_spaced else words


class Parameters:
    def __init__(self) -> None:
        self.all: dict[str, str | Secret | None] = {}
        self._of_secrets: dict[str, str] = {}
        self._file_names: set[str] = set()
        self._namesakes: set[str] = set()

    def _free(self, field: str, value: str | None) -> str:
        """One that has this value already will do."""
        names = (f"{field} {number}" if number > 1 else field for number in itertools.count(1))
        return next(name for name in names if self.all.get(name, value) == value)

    def add(self, field: str, value: str, secret: str | None = None) -> str:
        """The placeholder for what was typed. `secret` is what history knows a masked value by."""
        if not value:
            return ""
        if MASK not in value:
            name = self._free(field, value)
            self.all[name] = value
        elif not (name := self._of_secrets.get(secret or "")):
            name = self._free(field, None)
            made_up = re.sub(r"\W+", "_", name).strip("_").upper() or "SECRET"
            self.all[name] = Secret(secret if secret and not secret.startswith(UNNAMED) else made_up)
            if secret:
                self._of_secrets[secret] = name
        return placeholder(name)

    def note_namesakes(self, names: Sequence[str]) -> None:
        self._namesakes.update(names)

    def note_files(self, paths: Sequence[str]) -> None:
        """Other files will be given, under other names."""
        self._file_names.update(PureWindowsPath(path).name for path in paths)

    def _echoes(self) -> dict[str, str]:
        """The latest parameter of each value that a page may show again."""
        values = [(value.strip(), name) for name, value in self.all.items() if isinstance(value, str)]
        return {
            value: name
            for value, name in values[-MOST_LOOKED_FOR:]
            if 0 < len(value) <= LONGEST_ECHO and value not in ("true", "false")
        }

    def _with_placeholders(self, text: str, echoes: dict[str, str], *, opens_numbers: bool) -> str:
        def rest(piece: str) -> str:
            piece = piece.replace(MASK, ANY)
            return escaped(_OPEN_RUN.sub(ANY, _WORD_WITH_DIGIT.sub(ANY, piece)) if opens_numbers else piece)

        values = sorted(echoes, key=len, reverse=True)
        if not values or text in self._namesakes:
            return rest(text)
        template = ""
        position = 0
        for found in re.finditer("|".join(f"({_as_words(value)})" for value in values), text, re.IGNORECASE):
            template += rest(text[position : found.start()]) + placeholder(echoes[values[(found.lastindex or 1) - 1]])
            position = found.end()
        return template + rest(text[position:])

    def in_target(self, text: str) -> str:
        echoes = {value: name for value, name in self._echoes().items() if _is_telling(value)}
        return self._with_placeholders(text, echoes, opens_numbers=False)

    def in_label(self, text: str) -> str:
        """Of a row or an option. It may be a value however short. Beside one, a long number is the site's id for it."""
        if name := self._echoes().get(text):
            return escaped(text) if text in self._namesakes and not _is_telling(text) else placeholder(name)
        template = self.in_target(text)
        if not self.echo_in(text):
            return template
        return "".join(
            escaped(_LONG_NUMBER.sub(ANY, piece)) + (placeholder(name) if name else "")
            for piece, name in pieces(template)
        )

    def in_effect(self, text: str) -> str:
        """Numbers are left open: a count, a time or an id will be another next time."""
        for name in self._file_names:
            text = text.replace(name, ANY)
        echoes = self._echoes()
        worded = {value: name for value, name in echoes.items() if _is_telling(value) and any(map(str.isalpha, value))}
        for value in [value for value in worded if self._has_namesake(value)]:  # It may be the value, or may not.
            text = re.sub(_as_words(value), ANY, text, flags=re.IGNORECASE)
        return self._with_placeholders(text, worded, opens_numbers=True)

    def _has_namesake(self, value: str) -> bool:
        return any(re.search(_as_words(value), name, re.IGNORECASE) for name in self._namesakes)

    def echo_in(self, text: str) -> bool:
        return self.in_target(text) != self._with_placeholders(text, {}, opens_numbers=False)

    def in_url(self, url: str) -> str:
        """A whole segment of the path, or a whole value of the query."""
        echoes = {value: name for value, name in self._echoes().items() if _is_telling(value)}
        start = len("{}://{}".format(*urlsplit(url)[:2])) if "://" in url else len(url)
        parts = [url[:start], *re.split(r"([/?&=#])", url[start:])]
        template = ""
        for piece, following in zip(parts, [*parts[1:], ""], strict=True):
            name = echoes.get(unquote_plus(piece)) if following != "=" else None
            template += placeholder(name) if name else self._with_secrets(piece)
        return template

    def _with_secrets(self, piece: str) -> str:
        first, *others = piece.split(MASK)
        return escaped(first) + "".join(self.add("secret in address", MASK) + escaped(each) for each in others)

    def in_path(self, path: str) -> str:
        """A segment is left open if it is an id, or may have been made of a value."""
        made_of = [_letters(value) for value in self._echoes() if len(_letters(value)) >= 3]

        def segment(text: str) -> str:
            letters = _letters(text)
            is_made = any(letters == value or (len(letters) >= 3 and letters.startswith(value)) for value in made_of)
            is_open = is_made or MASK in text or text in self._file_names or any(map(str.isdigit, text))
            return placeholder(OPEN) if is_open else escaped(text)

        return "/".join(map(segment, path.split("/")))


def _letters(text: str) -> str:
    """As a slug keeps them."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", plain(text))))
