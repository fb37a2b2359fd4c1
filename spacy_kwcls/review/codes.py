"""Finding a code by its number or its name, and checking a reviewer's tumours."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ..icdo.codes import MORPHOLOGY, SUBSITE, icdo_code, icdo_level
from ..icdo.ranges import UNKNOWN_SITE, code_number, code_table, subsite_code
from ..io.wordlists import packaged, rows_of
from ..terms.names import name_key
from ..terms.pathology import NAME, ONLY, PROCEDURE, SITES, TUMORS, site_names, tumor_names
from ..tumors.coder import Coder
from ..tumors.knowledge import LONG_TAIL

SUGGESTIONS = 8
# A carcinoma or a melanoma in the marrow or a lymph node has come from elsewhere.
_ONLY_METASTASES = "C42", "C77"


def wording(kind: str) -> dict[str, str]:
    """What the pages call each reason, side or grade."""
    rows = rows_of(*packaged("review/wording.tsv").values())
    return {row["code"]: row["wording"] for row in rows if row["kind"] == kind}


class CodeBook:
    def __init__(self, coder: Coder) -> None:
        self._coder, files = coder, coder.files
        sites = [s for s in site_names(files[SITES]) if s.subsite >= 0 and s.role != PROCEDURE]
        tumors = [*tumor_names(files[TUMORS]), *tumor_names(files[LONG_TAIL])]
        self.titles = dict(
            reversed(
                [
                    *((subsite_code(site.subsite), site.name) for site in sites),
                    *((tumor.code, tumor.name) for tumor in tumors),
                ]
            )
        )
        self._organs = coder.titles()
        named = {
            SUBSITE: [(subsite_code(s.subsite), s.name, s.role == NAME) for s in sites],
            MORPHOLOGY: [(tumor.code, tumor.name, tumor.code[5] == "3") for tumor in tumors],
        }
        self._entries = {
            kind: [
                (code, name_key(name), f" {name_key(f'{name} {self.title(code)}')}", is_main)
                for code, name, is_main in own
            ]
            for kind, own in named.items()
        }
        self._homes = {
            t.code: t.sites for t in tumors if t.tie == ONLY and t.name == self.titles[t.code]
        }

    def title(self, code: str) -> str:
        if code[:1] != "C":
            other = self._organs.get(code[:4], "")
            manner = {"0": "benign", "1": "borderline", "2": "in situ"}.get(code[5:], "malignant")
            return self.titles.get(code) or (other and f"{other}, {manner}")
        name, organ = self.titles.get(code, ""), self._organs.get(code[:3], "")
        return name if organ in name or not name else f"{organ}: {name}"

    def search(self, kind: str, query: str) -> list[dict[str, str]]:
        """The codes that start with the query, or have a name whose words start with its words."""
        bare, words = re.sub(r"[\s./-]", "", query).upper(), name_key(query).split()
        ranked = []
        for code, name, key, is_main in self._entries.get(kind, ()) if words else ():
            if re.sub("[./]", "", code).removeprefix("C" * bare.isdigit()).startswith(bare):
                ranked.append((0, code[5:] != "3" and bare == code[:4], False, 0, code))
            elif all(f" {word}" in key for word in words):
                ranked.append((1, not is_main, name != " ".join(words), len(name), code))
        typed = [own for own in [icdo_code(query)] if own and icdo_level(own) == kind]
        codes = dict.fromkeys(
            [*typed, *self._as_read(kind, query, words), *(r[-1] for r in sorted(ranked))]
        )
        return [{"code": code, "name": self.title(code)} for code in codes][:SUGGESTIONS]

    def _as_read(self, kind: str, query: str, words: list[str]) -> list[str]:
        """The coder knows a name's other spellings and word orders, once its last word is whole."""
        if kind != MORPHOLOGY or not words or words[-1] not in self._coder.reader.lexis.forms:
            return []
        choices = (tumor.choices for tumor in self._coder.code([query])[0].tumors[:1])
        codes = (f"{own['histology'].label}/{own['behavior'].label}" for own in choices)
        return [code for code in codes if code != "8000/1"]

    def doubts(self, tumors: Sequence[Mapping[str, str]]) -> Iterator[str]:
        """What is impossible about each, or unknown."""
        groups = self._coder.groups
        for tumor in tumors:
            subsite, morphology = tumor["subsite"], f"{tumor['histology']}/{tumor['behavior']}"
            if icdo_level(subsite) != SUBSITE or icdo_level(morphology) != MORPHOLOGY:
                continue
            yield from (
                f"{code} is no code that we know."
                for code in (subsite, morphology)
                if not self.title(code)
            )
            site, kind = code_number(subsite), code_number(morphology)
            home = self._homes.get(morphology)
            if (
                self._coder.combinations.is_impossible(site, int(morphology.replace("/", "")))
                or (home and site != UNKNOWN_SITE and not code_table(home)[site])
                or (groups.epithelial[kind] and subsite[:3] in _ONLY_METASTASES)
            ):
                yield (
                    f"Impossible combination: {self.title(morphology)} ({morphology}) does not "
                    f"arise in {self.title(subsite)} ({subsite})."
                )
            if groups.paired[site] and tumor["laterality"] == "0":
                yield f"{subsite} is a paired site, so it needs a side, or 9 for unknown."
