"""What the screen can say of a report."""

NO, UNSURE, YES = VERDICTS = "no", "unsure", "yes"

# `docs/coder.md` says what each means.
REASONS = (
    *("no_tumor", "not_reportable", "history_only", "ambiguous", "unknown_tumor", "metastasis"),
    *(
        "several_tumors",
        "amended",
        "impossible_combination",
        "foreign_text",
        "unread",
        "preliminary",
    ),
    *("unsupported_code", "untrained_code", "uncalibrated", "low_confidence"),
)
