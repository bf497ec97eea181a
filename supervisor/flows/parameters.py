"""Making parameters of what was typed, and finding their values again in the words of later steps."""

import re
import unicodedata
from collections.abc import Sequence
from urllib.parse import unquote_plus, urlsplit

from ...shared.replies.masking import MASK
from ...shared.traces import FlowTarget
from ...shared.wildcards import ANY, plain
from .flow import Secret
from .placeholders import OPEN, escaped, placeholder

LONGEST_NAME = 60
LONGEST_ECHO = 200
MOST_LOOKED_FOR = 50
_WORD_WITH_DIGIT = re.compile(r"[!-~]*\d[!-~]*")
"""In ASCII, since a script with no spaces has whole sentences between two."""
_OPEN_RUN = re.compile(rf"{ANY}(?:\W*{ANY})+")


def name_of_field(target: FlowTarget) -> str:
    words = target.name or target.hint or target.column or target.after or target.before or target.role or "value"
    words = re.sub(rf"[{{}}={ANY}]|{MASK}", " ", words)
    return " ".join(words.split()).strip(":*\uff1a ")[:LONGEST_NAME].strip() or "value"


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
        self._namesakes: set[str] = set()

    def _free(self, name: str, usual: str | Secret) -> str:
        number = 1
        free = name
        while self.all.get(free, usual) != usual:
            number += 1
            free = f"{name} {number}"
        self.all[free] = usual
        return free

    def add(self, field: str, value: str, secret_name: str | None = None) -> str:
        """The placeholder for what was typed."""
        if MASK not in value:
            return placeholder(self._free(field, value)) if value else ""
        name = secret_name or re.sub(r"\W+", "_", field).strip("_").upper() or "SECRET"
        return placeholder(self._free(field, Secret(name)))

    def note_namesakes(self, names: Sequence[str]) -> None:
        self._namesakes.update(names)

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

    def in_target(self, text: str, *, is_data: bool = False) -> str:
        """What `is_data`, as a row's label is, may be a value however short that is."""
        echoes = {
            value: name for value, name in self._echoes().items() if _is_telling(value) or (is_data and value == text)
        }
        return self._with_placeholders(text, echoes, opens_numbers=False)

    def in_effect(self, text: str) -> str:
        """Numbers are left open: a count, a time or an id will be another next time."""
        echoes = self._echoes()
        worded = {value: name for value, name in echoes.items() if _is_telling(value) and any(map(str.isalpha, value))}
        return self._with_placeholders(text, worded, opens_numbers=True)

    def echo_in(self, text: str) -> bool:
        return self.in_target(text) != self._with_placeholders(text, {}, opens_numbers=False)

    def in_url(self, url: str) -> str:
        """A whole segment of the path, or a whole value of the query."""
        echoes = {value: name for value, name in self._echoes().items() if _is_telling(value)}
        start = len("{}://{}".format(*urlsplit(url)[:2])) if "://" in url else len(url)
        pieces = [url[:start], *re.split(r"([/?&=#])", url[start:])]
        template = ""
        for piece, following in zip(pieces, [*pieces[1:], ""], strict=True):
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
            is_open = is_made or MASK in text or any(map(str.isdigit, text))
            return placeholder(OPEN) if is_open else escaped(text)

        return "/".join(map(segment, path.split("/")))


def _letters(text: str) -> str:
    """As a slug keeps them."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", plain(text))))
