"""Cutting a feed into messages, segments and fields.

No library does this for us. python-hl7 and hl7apy read a tenth as fast as we code, or less; and
hl7lw reads neither batches nor escapes. The tests hold this parser to the first two.
"""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import IO

from ..files import decode

# In characters: room for the largest PDF, in Base64.
MAX_MESSAGE = 30_000_000
MAX_SEGMENTS = 50_000
_BLOCK = 1 << 20

_MARK = r"[!-/:-@\[-`{-~]"
_HEADER = re.compile(rf"MSH({_MARK})(?:(?!\1){_MARK}){{4,5}}\1")
# A damaged header must still part its message from the one before.
_START = re.compile(rf"MSH(?:({_MARK})(?:(?!\1){_MARK}){{4,5}}\1|(?<=[\r\n]MSH)\|)")
_FIRST_LINE = re.compile(
    rf"(?:^|[\r\n\x0b])(?:\xef\xbb\xbf)?[ \t]*(?:MSH|FHS|BHS)({_MARK})(?:(?!\1){_MARK}){{4,5}}\1"
)
_LITERAL_BREAK = re.compile(r"<(?:CR|LF|cr|lf)>")
# What a network's framing, or the joining of files, leaves between messages.
_PADDING = " \t\r\n\x0b\x1c\x1a\0\ufeff\xef\xbb\xbf"
_CHARACTER_SETS = {"UNICODE UTF-8": "utf-8", "UTF-8": "utf-8", "UTF8": "utf-8"}
# Senders that name 8859/1 write Windows-1252, which is found without it.
_CHARACTER_SETS |= {f"8859/{part}": f"iso-8859-{part}" for part in (*range(2, 10), 15)}


class DamagedError(Exception):
    """Says what is wrong with a message, and quotes none of it."""


def is_hl7(start: bytes) -> bool:
    """Whether a file that starts with these bytes is a feed."""
    return bool(_FIRST_LINE.search(start.decode(_raw_encoding(start), "ignore")))


def _raw_encoding(start: bytes) -> str:
    """Each message has its own character set, so until then a byte is a character."""
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return "utf-16-le" if start[1:4:2] == b"\0\0" else "latin-1"


def split_feed(file: IO[bytes], encoding: str | None) -> Iterator["Message"]:
    """Each message. Before the first there may be one with no header, or with no segments."""
    block = file.read(_BLOCK)
    raw = _raw_encoding(block)
    decoder = codecs.getincrementaldecoder(raw)("replace")
    parts, size, held = list[str](), 0, ""
    while True:
        text, position, found = held + decoder.decode(block, not block), 0, -1
        for match in _START.finditer(text):
            yield _message([*parts, text[position : match.start()]], size, raw, encoding)
            parts, size, position, found = [], 0, match.start(), match.start()
        if not block:
            yield _message([*parts, text[position:]], size, raw, encoding)
            return
        # The next header may lie across two blocks. One that was found must not be found again.
        cut = max(len(text) - 9, found + 1)
        if size <= MAX_MESSAGE:
            parts.append(text[position:cut])
        size, held, block = size + cut - position, text[cut:], file.read(_BLOCK)


def _message(parts: list[str], size: int, raw: str, encoding: str | None) -> "Message":
    if size + len(parts[-1]) > MAX_MESSAGE:
        problem = f"the message is over the limit of {MAX_MESSAGE // 10**6} MB"
        return Message(parts[0][:10_000], problem)
    text = "".join(parts).replace("\xef\xbb\xbf", "")
    if raw == "latin-1" and not text.isascii():
        named = _CHARACTER_SETS.get(Message(text[:2000]).field("MSH", 18).upper())
        with suppress(UnicodeError):  # Other encodings never pass for it by chance.
            named = named or (text.encode(raw).decode("utf-8") and "utf-8")
        try:
            decoded = decode(text.encode(raw), encoding or named)
            if text.startswith("MSH") and not decoded.startswith("MSH"):
                raise UnicodeError
            text = decoded
        except UnicodeError:
            problem = "the message is not in its character set (MSH-18). Give --encoding"
            return Message(text.encode("ascii", "ignore").decode(), problem)
    return Message(text)


class Message:
    """`segments[i][n]` is field n as it is written. In the header too, it has its HL7 number."""

    def __init__(self, text: str, problem: str | None = None) -> None:
        self.problem, self.segments = problem, list[list[str]]()
        self.has_header = bool(start := _HEADER.match(text))
        self.marks = start[0][3:8] if start else "|^~\\&"
        self.component, self.repeat = self.marks[1], self.marks[2]
        if "<" in text:
            text = _LITERAL_BREAK.sub("\r", text)
        self.is_ended = text[-1:] in "\r\n\x1c"
        lines = (
            text.strip(_PADDING).replace("\r\n", "\r").replace("\n", "\r").split("\r", MAX_SEGMENTS)
        )
        if len(lines) > MAX_SEGMENTS:
            self.problem, lines = (
                f"the message is over the limit of {MAX_SEGMENTS:,} lines",
                lines[:100],
            )
        separator, joined = self.marks[0], list[list[str]]()
        for line in lines:
            own = line.lstrip(_PADDING)
            if own[3:4] == separator and own[:3].isupper() and own[:3].isalnum():
                joined.append([own])
            elif joined and _is_open(joined[-1], separator):
                joined[-1].append(line)  # A line break that the sender did not escape.
            elif self.has_header and own.count(separator) > 2:
                self.problem = self.problem or "a segment is broken, or has no name"
        self.segments = ["\n".join(own).rstrip(_PADDING).split(separator, 60) for own in joined]
        if self.has_header and self.segments:
            self.segments[0].insert(1, separator)

    def field(self, name: str, number: int) -> str:
        """Of the first segment of that name."""
        return next((field(own, number) for own in self.segments if own[0] == name), "")

    def part(self, written: str, number: int = 1) -> str:
        """The text of a component of a field's first repeat."""
        parts = written.partition(self.repeat)[0].split(self.component, number)
        own = parts[number - 1].strip() if number <= len(parts) else ""
        return "" if own == '""' else self.unescape(own)

    def text(self, written: str) -> str:
        """A field of text, whose repeats are its lines."""
        return self.unescape(written.replace(self.repeat, "\n")) if written != '""' else ""

    def unescape(self, written: str) -> str:
        if self.marks[3] not in written:
            return written
        pattern, plain = _escapes(self.marks)
        text = pattern.sub(lambda match: _unescaped(match[1], plain), written)
        return text.replace("\r\n", "\n").replace("\r", "\n")


def _is_open(lines: list[str], separator: str) -> bool:
    """Whether a segment's text may go on in the next line."""
    if len(lines) > 1:
        return separator not in lines[-1]
    return lines[0][:3] == "NTE" or (
        lines[0][:3] == "OBX" and len(lines[0].split(separator, 6)) == 6
    )


def field(segment: list[str], number: int) -> str:
    return segment[number] if number < len(segment) else ""


@lru_cache(maxsize=16)
def _escapes(marks: str) -> tuple[re.Pattern[str], dict[str, str]]:
    codes = r"[FSRETHN]|X(?:[\dA-Fa-f]{2})++|\.(?:br|BR|sp|ce|fi|nf|in|ti|sk) ?[+-]?\d{0,3}"
    mark = re.escape(marks[3])
    return re.compile(f"{mark}({codes}){mark}"), dict(zip("FSRET", marks, strict=True))


def _unescaped(code: str, plain: dict[str, str]) -> str:
    if code[0] == "X":
        data = bytes.fromhex(code[1:])
        with suppress(UnicodeError):
            return data.decode()
        return data.decode("cp1252", "replace")
    if code[0] == ".":
        return "\n" if code[1:3].lower() in ("br", "sp", "ce") else " "
    return plain.get(code, "")
