"""Which tumours of one patient's reports are the same primary, by IARC's rules of 2004.

Tumours are one if their sites are in one group and their histologies are too. As IARC recommends
for recording, the two sides of a paired organ are two, but for the ovary and the retina.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from ..icdo.codes import icdo_code
from ..icdo.groups import GROUPS, Groups, refines
from ..icdo.ranges import UNKNOWN_SITE, code_number, code_table
from ..io.wordlists import packaged, rows_of
from .verdicts import VERDICTS

Codes = Mapping[str, Any]
_SIDES, _SKIN = {"1", "2"}, "C44"


@cache
def _rules() -> tuple[Groups, Any, Any]:
    """Today's, since a saved model's tables may lack the last two."""
    rows = list(rows_of(*packaged(GROUPS).values()))
    listed = {row["group"]: row["codes"] for row in rows}
    return Groups(rows), code_table(listed["unspecific"]), code_table(listed["systemic"])


def group_primaries(tumors: Sequence[Codes]) -> list[list[Any]]:
    """In order of first appearance. A vague tumour joins the first specific one that it fits."""
    groups: list[list[int]] = []
    # Those with the same codes need one look, so a long case takes no longer than a varied one.
    placed: dict[tuple[int, int, str], list[int]] = {}
    for i in sorted(range(len(tumors)), key=lambda i: _detail(tumors[i]), reverse=True):
        key = *_numbers(tumors[i]), tumors[i]["laterality"]
        if key not in placed:
            fitting = (own for own in groups if not _are_two(tumors[own[0]], tumors[i]))
            placed[key] = next(fitting, [])
            groups += [placed[key]] * (not placed[key])
        placed[key].append(i)
    return [[tumors[i] for i in sorted(own)] for own in sorted(groups, key=min)]


def merged(tumors: Sequence[Codes]) -> dict[str, Any]:
    """One tumour from those of a group: the invasive and most specific histology, site and side."""
    groups = _rules()[0]

    def kind_rank(tumor: Codes) -> tuple[Any, ...]:
        own = _numbers(tumor)[1]
        subtype = any(
            refines(groups.codes, groups.specific, own, other) for other in kinds if other != own
        )
        return tumor["behavior"], is_specific(tumor), subtype

    kinds = {_numbers(tumor)[1] for tumor in tumors}
    best = max(tumors, key=kind_rank)
    place = max([best, *tumors], key=lambda t: (_detail(t)[0], t["subsite"][4:] not in ("", "9")))
    # The side of an arm's lesion says nothing of one on the trunk.
    here = place["subsite"], f"{place['site']}.9", ""
    near = [tumor for tumor in tumors if tumor["subsite"] in here or tumor["site"] != _SKIN]
    side = max(
        [place, *near], key=lambda t: t["laterality"] in _SIDES and t["site"] == place["site"]
    )
    return {
        **best,
        "site": place["site"],
        "subsite": place["subsite"],
        "laterality": side["laterality"],
        "reportable": max((tumor["reportable"] for tumor in tumors), key=VERDICTS.index),
    }


def is_specific(tumor: Codes) -> bool:
    return not _rules()[1][_numbers(tumor)[1]]


def _numbers(tumor: Codes) -> tuple[int, int]:
    site = icdo_code(tumor["subsite"] or tumor["site"]) or "C80.9"
    return code_number(site), code_number(icdo_code(tumor["histology"]) or "8000")


def _detail(tumor: Codes) -> tuple[bool, bool, bool]:
    return _numbers(tumor)[0] != UNKNOWN_SITE, is_specific(tumor), tumor["laterality"] in _SIDES


def _are_two(a: Codes, b: Codes) -> bool:
    groups, _, systemic = _rules()
    (site, kind), (other_site, other) = _numbers(a), _numbers(b)
    if is_specific(a) and is_specific(b):
        if groups.histology[kind] != groups.histology[other]:
            return True
    elif min(kind, other) > 8005 and any(
        own[kind] != own[other] for own in (groups.epithelial, groups.melanoma, groups.hematologic)
    ):
        return True
    # A metastasis of unknown origin is taken for one of a known tumour of its kind.
    if (systemic[kind] and systemic[other]) or UNKNOWN_SITE in (site, other_site):
        return False
    both_sides = {a["laterality"], b["laterality"]} == _SIDES and not groups.one_when_bilateral[
        site
    ]
    return groups.site[site] != groups.site[other_site] or both_sides
