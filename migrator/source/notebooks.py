"""A notebook's JSON: its code cells, and new source put in place of theirs.

Loading and saving a notebook would change its indentation, escapes and numbers, so only the
span of a changed cell's `source` is replaced.
"""

import json
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from migrator.model import Unreadable
from migrator.source import magics
from migrator.source.magics import Mask
from migrator.source.splicing import Replacement, Spelling, replaced, without_final_newline

_REMEDY = "repair it in Jupyter, or exclude it"
_DECODER = json.JSONDecoder()
_GAP = re.compile(r"[\s,:]*")
_JSON_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"')
_JSON_CHARACTER = re.compile(r"(?i)\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|.")
_MASK_CALL = re.compile(rb"(__magic_\w+)\([^()]*\)")
# Half an emoji cannot be parsed or printed, so a private-use character stands in for it.
_STAND_INS = {code: code - 0xD800 + 0x100000 for code in range(0xD800, 0xE000)}


class Cell(NamedTuple):
    number: int  # counted from 1 among all cells
    text: str  # every line ends in `\n`, the last one too
    in_python_kernel: bool


class CellEdit(NamedTuple):
    """Replacements in a cell's text, as it reads with its magics masked."""

    replacements: Sequence[Replacement]
    masks: Sequence[Mask] = ()


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def code_cells(data: bytes) -> list[Cell]:
    """The code cells that are not empty."""
    notebook = _load(data)
    is_python = _is_python(notebook.get("metadata"))
    cells = []
    for number, cell in enumerate(notebook["cells"], 1):
        try:
            source = "".join(cell.get("source", "")) if cell.get("cell_type") == "code" else ""
        except (AttributeError, TypeError):
            raise Unreadable(f"cell {number} is not a notebook cell; {_REMEDY}") from None
        if source:
            cells.append(Cell(number, _plain(source).removesuffix("\n") + "\n", is_python))
    return cells


def code_bytes(data: bytes) -> bytes:
    """The code cells as UTF-8, or the whole file if it is broken."""
    try:
        return "".join(cell.text for cell in code_cells(data)).encode()
    except Unreadable:
        return data


def splice(data: bytes, edits: Mapping[int, CellEdit]) -> bytes:
    """The notebook with some cells edited, each given by its number."""
    document = data.decode()
    pieces = []
    done = 0
    for number, start, end in _source_spans(document, edits):
        space = " " if document[start - 1] == " " else ""
        source = _CellSource(document[start:end], edits[number].masks, space)
        pieces += [document[done:start].encode(), source.splice(edits[number].replacements)]
        done = end
    return b"".join(pieces) + document[done:].encode()


def _load(data: bytes) -> dict[str, Any]:
    if not data.strip():
        raise Unreadable(f"the notebook is an empty file; {_REMEDY}")
    try:
        notebook = json.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise Unreadable("the notebook is not UTF-8; save it as UTF-8") from None
    except json.JSONDecodeError as error:
        raise Unreadable(f"its JSON is broken at line {error.lineno}; {_REMEDY}") from None
    except (RecursionError, ValueError):
        raise Unreadable(f"its JSON is too deep or too large to load; {_REMEDY}") from None
    if not isinstance(notebook, dict) or not isinstance(notebook.get("cells"), list):
        raise Unreadable("it has no list of cells; save it in notebook format 4, or exclude it")
    return notebook


def _is_python(metadata: object) -> bool:
    match metadata:
        case {"kernelspec": {"language": str(name)}} | {"language_info": {"name": str(name)}}:
            return not name or "python" in name.lower()
    return True


def _plain(source: str) -> str:
    text = source.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.isascii() else text.translate(_STAND_INS)


def _source_spans(document: str, numbers: Container[int]) -> Iterator[tuple[int, int, int]]:
    cells_start, _ = _members(document, document.index("{"))["cells"]
    for number, (start, _) in enumerate(_values(document, cells_start), 1):
        if number in numbers:
            yield number, *_members(document, start)["source"]


def _values(document: str, opening: int) -> Iterator[tuple[int, int]]:
    """The span of each item of an array, or of each key and value of an object."""
    end = opening + 1
    while (gap := _GAP.match(document, end)) and document[gap.end()] not in "]}":
        _, end = _DECODER.raw_decode(document, gap.end())
        yield gap.end(), end


def _members(document: str, opening: int) -> dict[str, tuple[int, int]]:
    spans = _values(document, opening)
    return {json.loads(document[start:end]): next(spans) for start, end in spans}


class _CellSource(Spelling):
    """The JSON of one `source`, with the bytes of each character of the masked text.

    In a list of lines, what closes one string and opens the next counts as part of the
    character before it, so a new line end starts a new item.
    """

    def __init__(self, source: str, masks: Sequence[Mask], space: str) -> None:
        strings = list(_JSON_STRING.finditer(source))
        filled = [string for string in strings if string[1]]
        self._head = source[: filled[0].start(1)].encode()
        self._tail = source[filled[-1].end(1) :].encode()
        self._separator = _separator(source, strings, space).encode()
        self._escapes: dict[str, bytes] = {}
        self._units: list[bytes] = []
        text = self._read_characters(source, filled)

        self._has_final_newline = text.endswith("\n")
        if self._has_final_newline:
            self._units[-1] += self._separator
        else:
            above = text.rfind("\n")
            self._units.append(self._units[above] if above >= 0 else rb"\n" + self._separator)
            text += "\n"

        self._magics = {m.name.encode(): self.stored(m.start, m.end) for m in masks}
        for mask in reversed(masks):
            line_end = self._units[mask.end]
            call = [line_end if c == "\n" else c.encode() for c in mask.call]
            self._units[mask.start : mask.end] = call
        super().__init__(magics.masked(text, masks))

    def stored(self, start: int, end: int) -> bytes:
        return b"".join(self._units[start:end])

    def spell(self, text: str) -> bytes:
        return b"".join(self._escapes.get(character) or _in_json(character) for character in text)

    def splice(self, replacements: Sequence[Replacement]) -> bytes:
        if not self._has_final_newline:
            replacements = without_final_newline(self.text, replacements)
        body = super().splice(replacements).removesuffix(self._separator)
        found = "".join(json.loads(self._head + body + self._tail))
        if _plain(found) != replaced(self.text, replacements):
            raise Unreadable("a cell cannot be edited in place; save the notebook in Jupyter")
        body = _MASK_CALL.sub(lambda call: self._magics.get(call[1], call[0]), body)
        return self._head + body + self._tail

    def _read_characters(self, source: str, strings: list[re.Match[str]]) -> str:
        characters: list[str] = []
        previous = ""
        for index, string in enumerate(strings):
            if index:
                self._units[-1] += source[strings[index - 1].end(1) : string.start(1)].encode()
            units = _JSON_CHARACTER.findall(string[1])
            for character, unit in zip(json.loads(string[0]), units, strict=True):
                if previous + character == "\r\n":
                    self._units[-1] += unit.encode()
                else:
                    characters.append(_plain(character))
                    self._units.append(unit.encode())
                    self._escapes.setdefault(characters[-1], self._units[-1])
                previous = character
        return "".join(characters)


def _separator(source: str, strings: list[re.Match[str]], space: str) -> str:
    """What ends one line of a list and starts the next; nothing if `source` is one string."""
    if len(strings) > 1:
        return source[strings[0].end(1) : strings[1].start(1)]
    return f'",{source[1 : strings[0].start()] or space}"' if source.startswith("[") else ""


def _in_json(character: str) -> bytes:
    return json.dumps(character, ensure_ascii=False)[1:-1].encode()
