"""Blanking out the markup that laboratory systems leave in a text. Every word keeps its offsets."""

import html
import re

_BREAKING_TAGS = (
    "address|article|blockquote|body|br|caption|center|dd|div|dl|dt|footer|h[1-6]|header|hr|html"
    "|li|ol|p|paragraph|pre|section|table|tbody|tfoot|thead|tr|ul"
)
_OTHER_TAGS = (
    "a|b|big|col|colgroup|content|em|font|i|img|link|meta|s|small|span|strong|su[bp]|t[dht]|u"
    r"|[ow]:\w+"
)
_ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s<>]+)|\s+nowrap){0,30}+\s*/?>"""
_MARKUP = re.compile(
    rf"(?P<line></?(?:{_BREAKING_TAGS}){_ATTRIBUTES}|\\\.(?:br|sp ?\d*)\\|(?:\\X0[AD](?:0A)?\\)+"
    r"|(?-i:\\r\\n|\\[nr]))"
    rf"|</?(?:{_OTHER_TAGS}){_ATTRIBUTES}|<(?:style|script|title)\b[^<]*</\w+>|<[!?][^<>]*>"
    r"|(?-i:\\[HN]\\|\\t)|(?P<entity>&(?:[a-z]{2,8}|#x?[\da-f]{1,6});)",
    re.IGNORECASE,
)
# Most texts have "<1 mm" or "H&E" but no markup, which these find out far sooner.
_TAG_START, _ENTITY = re.compile(r"<[/!?a-zA-Z]"), re.compile(r"&#?\w+;")
# HL7 parts lines with a tilde, which before a number means "about". Excel spells out a return.
_EXPORTED_BREAK = re.compile(r"(?<=\S)~(?=[A-Za-z~])|~(?=[A-Z]|\d[.)] )|_x000[AD]_\n?")
_RTF_START = re.compile(r"\{\\rtf|\\par\b")
# A group that holds no text, such as a table of fonts. It has up to two levels of groups inside.
_RTF_TABLE = (
    r"\{\\(?:\*|fonttbl|colortbl|stylesheet|info|pict)(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}"
)
_RTF = re.compile(
    rf"{_RTF_TABLE}|(?P<line>\\(?:par|line|row|page|sect)\b ?)|\\'(?P<byte>[\da-fA-F]{{2}})"
    r"|\\u(?P<point>\d{1,5})\??|(?P<quote>\\rquote ?)|\\[a-zA-Z]+-?\d* ?|\\[~_-]|[{}\r\n]"
)


def blank_markup(text: str) -> str:
    """`text` at the same length, with spaces and line breaks for its HTML, RTF and HL7 escapes."""
    if "\\" in text and _RTF_START.search(text):
        text = _RTF.sub(_blank, text)
    if "~" in text or "_x000" in text:
        text = _EXPORTED_BREAK.sub(_blank_break, text)
    marked = "\\" in text or ("<" in text and _TAG_START.search(text))
    return _MARKUP.sub(_blank, text) if marked or ("&" in text and _ENTITY.search(text)) else text


def _blank_break(match: re.Match[str]) -> str:
    return "\n".rjust(len(match[0]))


def _blank(match: re.Match[str]) -> str:
    kept, kind = "", match.lastgroup
    if kind == "line":
        # Only a tag that ends a block breaks the line, or each paragraph would seem two apart.
        opens = match[0][0] == "<" and not match[0].lower().startswith(("</", "<br", "<hr"))
        kept = "" if opens and match.string[match.start() - 1] in ">\n" else "\n"
    elif kind == "entity":
        kept = html.unescape(match[0])
    elif kind == "byte":
        kept = bytes.fromhex(match["byte"]).decode("cp1252", "replace")
    elif kind == "point":
        kept = chr(int(match["point"]))
    elif kind == "quote":
        kept = "'"
    return kept.ljust(len(match[0]))
