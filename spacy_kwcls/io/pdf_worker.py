"""Reads PDFs from standard input, each after its size, and prints a line of JSON for each.

It runs as a script, in a process of its own: a PDF of a few kilobytes can unpack to gigabytes.
"""

import json
import sys
from contextlib import suppress

import pypdfium2

# A page with a large picture and fewer characters than this is a scan, perhaps with a fax's header.
_STAMP = 200


def read(data: bytes, max_pages: int, max_characters: int) -> dict[str, object]:
    try:
        with pypdfium2.PdfDocument(data) as document:
            if len(document) > max_pages:
                return {"problem": f"the PDF is over the limit of {max_pages} pages"}
            pages, scans = [], 0
            for page in document:
                text = page.get_textpage().get_text_range()
                scans += len(text.strip()) < _STAMP and _is_picture(page)
                pages.append(text)
                if sum(map(len, pages)) > max_characters:
                    break
            return {"text": "\n".join(pages), "pages": len(pages), "scans": scans}
    except pypdfium2.PdfiumError as error:
        locked = "password" in str(error).lower()
        return {"problem": "the PDF has a password" if locked else "the PDF is damaged"}


def _is_picture(page: pypdfium2.PdfPage) -> bool:
    pictures = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
    bounds = (picture.get_bounds() for picture in pictures)
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return 3 * area > page.get_width() * page.get_height()


def main(max_pages: int, max_characters: int, max_memory: int) -> None:
    with suppress(ImportError, ValueError):  # Windows and macOS have the time limit alone.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (max_memory, max_memory))
    while size := sys.stdin.buffer.readline():
        result = read(sys.stdin.buffer.read(int(size)), max_pages, max_characters)
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
