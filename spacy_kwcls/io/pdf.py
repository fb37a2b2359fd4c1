"""The text layer of a PDF, by PDFium."""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .files import MAX_CHARACTERS

MAX_BYTES, MAX_PAGES, MAX_SECONDS = 20_000_000, 200, 20
_MAX_MEMORY = 700_000_000


class PdfText(NamedTuple):
    text: str = ""
    problem: str | None = None
    partial: bool = False
    """Whether some of its pages are scans."""


class PdfReader:
    """Starts its process for the first PDF, and again after one that has killed it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, data: bytes) -> PdfText:
        if len(data) > MAX_BYTES:
            return PdfText(problem=f"the PDF is over the limit of {MAX_BYTES // 10**6} MB")
        if not (answer := self._ask(data)).endswith(b"\n"):
            self.close()
            return PdfText(problem="the PDF is damaged, or takes too much time or memory to read")
        result = json.loads(answer)
        if "problem" in result:
            return PdfText(problem=result["problem"])
        if result["scans"] == result["pages"] or not result["text"].strip():
            return PdfText(problem="the PDF has no text layer, as with a scan. Run OCR on it")
        # PDFium marks a hyphen at the end of a line.
        text = result["text"].replace("\r\n", "\n").replace("\ufffe", "").replace("\x02", "")
        return PdfText(text, None, result["scans"] > 0)

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            with suppress(OSError, ValueError):
                process.communicate()

    def _ask(self, data: bytes) -> bytes:
        limits = map(str, (MAX_PAGES, MAX_CHARACTERS, _MAX_MEMORY))
        command = [sys.executable, "-P", str(Path(__file__).with_name("pdf_worker.py")), *limits]
        process = self._process = self._process or subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        assert process.stdin and process.stdout
        timer = threading.Timer(MAX_SECONDS, process.kill)
        timer.start()
        try:
            process.stdin.write(b"%d\n%b" % (len(data), data))
            process.stdin.flush()
            return process.stdout.readline()
        except OSError:
            return b""
        finally:
            timer.cancel()
