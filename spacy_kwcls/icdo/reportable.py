"""Which tumours a registry collects, from rows like those of `rules/reportable.tsv`."""

from collections.abc import Iterable, Mapping

from .ranges import code_ranges

RULES = "icdo/rules/reportable.tsv"
COLUMNS = ("reportable", "sites", "histologies", "behaviors", "wording")


class Rules:
    """The first row that fits a tumour decides. One that no row fits is not reportable."""

    def __init__(self, rows: Iterable[Mapping[str, str]]) -> None:
        self._counting: list[str] = []
        self.hedges: list[str] = []
        """Wording that does not count as a diagnosis, even where the reader takes it for one."""
        self._rows = []
        for row in rows:
            verdict, behaviors = row["reportable"].strip().lower(), row["behaviors"]
            if verdict not in ("yes", "no") or behaviors.strip("0123 ,;/"):
                raise ValueError("`reportable` must be yes or no, and `behaviors` from 0 to 3")
            if row["wording"].strip():
                if (row["sites"] + row["histologies"] + behaviors).strip():
                    raise ValueError("`wording` needs a row of its own, with no codes")
                phrases = row["wording"].lower().replace(",", ";").split(";")
                (self._counting if verdict == "yes" else self.hedges).extend(
                    " ".join(p.split()) for p in phrases if p.strip()
                )
            else:
                codes = code_ranges(row["sites"]), code_ranges(row["histologies"])
                self._rows.append((verdict == "yes", *codes, behaviors.strip()))

    def counts(self, hedge: str) -> bool:
        """Whether a diagnosis with this hedge, such as "suspicious for", still counts."""
        return hedge not in self.hedges and any(
            f" {own} " in f" {hedge} " for own in self._counting
        )

    def reportable(self, subsite: int, histology: int, behavior: int) -> bool:
        for verdict, sites, histologies, behaviors in self._rows:
            if (
                (not sites or any(subsite in numbers for numbers in sites))
                and (not histologies or any(histology in numbers for numbers in histologies))
                and (not behaviors or str(behavior) in behaviors)
            ):
                return verdict
        return False
