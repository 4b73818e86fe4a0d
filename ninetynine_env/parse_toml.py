"""Reading a TOML file that a person typed, and saying how each wrong line should be written."""

import json
import re
import tomllib
from typing import Any

from ninetynine_env.errors import Mistakes, NinetyNineError
from ninetynine_env.files import PathLike, read_bytes

MAX_BYTES = 16 * 1024
MAX_DOTS_A_LINE = 200
_MAX_WRONG_LINES = 20
_LONGEST_MENDED = 200
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_OPEN_BRACKET = r"^\[[^]]*$|=\s*(\[[^]]*|\{[^}]*)$"
# The first whose pattern is in a line that is not TOML is given as the likely cause.
_CAUSES = (
    (r"[“”„\u2018]|=\s*’", 'Use straight quotes ("), not the curly ones that word processors type'),
    (r"[^\S \t]", "It has a space or line break of an unusual kind"),
    ("^```", "Take out the lines of backticks that were copied with the text"),
    (r"^(//|;)|\s(//|;)", "A comment starts with #"),
    (r'^[^"]*("[^"]*"[^"]*)*"[^"]*$', "A quote is not closed"),
    (r'=\s*"[^"]*\\', "A backslash starts an escape. Write a path with / or in single quotes"),
    (_OPEN_BRACKET, "A bracket is not closed"),
    (r"^\[", "A section's name stands alone on its line, in one pair of brackets"),
    (r"^[^=:]*,$", "Words in a list go in quotes"),
    (r"^[^=]*$", "Write = between a key and its value"),
    (r"^(?![\w.-]+\s*=|[\"'])|^[^\"'=]*[^ -~][^\"'=]*=", "A key of several words goes in quotes"),
    (r"=\s*(#.*)?$", "The value is missing"),
    (r"=\s*(True|False|TRUE|FALSE|[Yy]es|[Nn]o)\s*([,}#]|$)", "Write true or false"),
    (r"=\s*\d{1,3}([, ]\d{3})+\s*(#.*)?$", "Write a number without commas or spaces"),
    (r"=\s*[-+]?\d+(\s*,\s*[-+]?\d+)+", "A list goes in brackets"),
    (r"=\s*[−–—]", "Use a plain hyphen (-) as the minus sign"),
    (r"=\s*[^\s\"']", "Words go in quotes"),
)
# In order, until a value can be read. What is left after these goes in quotes.
_MENDS = (
    ("[−–—](?=[0-9])", "-"),
    (r"(?i)(^|[=\s])(?:true|yes)(?=\s*([,}]|$))", r"\1true"),
    (r"(?i)(^|[=\s])(?:false|no)(?=\s*([,}]|$))", r"\1false"),
    (r"^(\d{1,3})[, ](\d{3})(?:[, ](\d{3}))?$", r"\1\2\3"),
    (r"^0+(?=\d+$)", ""),
    (r"^([^[{]+)[,;]$", r"\1"),
    (r"^([-+]?\d+(\s*,\s*[-+]?\d+)+)$", r"[\1]"),
    (r"^(\[[^]]*[^],])$", r"\1]"),
    (r"^(\{[^}]+)$", r"\1 }"),
    (r"""(?<=[\[,])(\s*)(?![-+]?\d+\s*[,\]])([^][,"'{}=\s][^][,"{}=]*)(?=,.*\]$|\]$)""", r'\1"\2"'),
    (r"^\"([^\"']*\\[^\"']*)\"$", r"'\1'"),
)


def read_toml(path: PathLike, kind: str, mistakes: Mistakes | None = None) -> dict[str, Any]:
    """Given `mistakes`, it notes wrong lines there and reads them as they should be written."""
    import chardet  # only those who name a file wait for it

    content = read_bytes(path, kind, MAX_BYTES)
    encoding = chardet.detect(content, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise NinetyNineError(f"{path} is not text. Save it as plain text, in UTF-8.")
    text = content.decode(encoding, errors="replace")
    wrong_lines = Mistakes() if mistakes is None else mistakes
    table = _parsed(re.split("\r\n?|\n", text), wrong_lines)
    if table is None or (mistakes is None and wrong_lines.found):
        raise NinetyNineError(f"{path}: {wrong_lines}")
    return table


def toml_line(key: object, value: object) -> str:
    """A key and its value as a file would have them, or with dots for a long value."""
    written = json.dumps(value, ensure_ascii=False, default=str)
    is_short = len(written) < 80 and "{" not in written
    return f"{_key(str(key)[:80])} = {written if is_short else '...'}"


def _parsed(lines: list[str], mistakes: Mistakes) -> dict[str, Any] | None:
    """None if a line cannot be mended, since what follows it may then seem wrong too."""
    for number, line in enumerate(lines, 1):
        # tomllib's memory grows with the square of the parts in a key such as a.b.c
        if line.count(".") > MAX_DOTS_A_LINE:
            mistakes.note(f"Line {number} has over {MAX_DOTS_A_LINE} dots.")
            return None
    for _ in range(_MAX_WRONG_LINES):
        try:
            return tomllib.loads("\n".join(lines))
        except (ValueError, RecursionError) as error:
            complaint = str(error)
        at = _wrong_line(lines, complaint)
        line = lines[at].strip(" \t")
        if re.search("overwrite|twice|Duplicate", complaint):
            cause, mended = "A key or a section is written twice. Keep one", ""
        else:
            causes = (cause for sign, cause in _CAUSES if re.search(sign, line[:_LONGEST_MENDED]))
            cause = next(causes, "Each line is a key = value or a [section]")
            mended = _mended(line) if len(line) <= _LONGEST_MENDED else ""
        shown = line[:80] + "..." * (len(line) > 80)
        mistakes.note(
            f"Line {at + 1} is not valid TOML ({shown}). {cause}."
            + f" Write {mended} instead." * (mended not in ("", line))
        )
        if mended == line or not (mended or re.match(r"```|[^=[]+=[^[{]*$", line)):
            break
        lines[at] = mended
    return None


def _wrong_line(lines: list[str], complaint: str) -> int:
    """The parser misses a closing bracket or quote only when it has read on."""
    place = re.search(r"\(at line (\d+)", complaint)
    last = int(place[1]) if place else len(lines)
    earlier = range(last - 1, max(last - _MAX_WRONG_LINES, 0) - 1, -1)
    start = next((at for at in earlier if _is_toml("\n".join(lines[:at]))), last - 1)
    is_long_list = place and lines[start].rstrip().endswith(("[", ","))
    return last - 1 if is_long_list and "=" not in lines[last - 1] else start


def _mended(line: str) -> str:
    """The line as it should be written, or "" if there is no telling."""
    line = re.sub(r"[“”„]|\u2018(?=.*’)|’(?!\w)", '"', " ".join(line.split()))
    line = re.sub(r"(^| )(//|;)", r"\1#", line)
    if _is_toml(line):
        return line
    if section := re.fullmatch(r"\[+ ?(\w+) ?\]*:?|(\w+):", line):
        return f"[{section[1] or section[2]}]"
    parts = re.fullmatch(r"([^=:#[]+?) ?(?:[=:]+|(?<=\w) (?=-?\d+$)) ?([^#]+?)( #.*)?", line)
    if parts is None:
        return ""
    key, value = _key(parts[1].strip("\"'")), parts[2]
    for pattern, replacement in _MENDS:
        if not _is_toml(f"x = {value}"):
            value = re.sub(pattern, replacement, value)
    if not _is_toml(f"x = {value}"):
        if value.startswith(("[", "{", '"""')):
            return ""
        value = json.dumps(value.strip("\"'"), ensure_ascii=False)
    return f"{key} = {value}{parts[3] or ''}"


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_.-]+", key) else json.dumps(key, ensure_ascii=False)


def _is_toml(text: str) -> bool:
    try:
        tomllib.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
