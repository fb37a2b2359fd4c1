"""What a report can assert of a mention. A token's `status` is a place in `ASSERTIONS`."""

# A withdrawn diagnosis is negated, to all but the coder.
ASSERTIONS = (
    *("affirmed", "historical", "uncertain", "unlikely"),
    *("negated", "negated", "family", "requested", "hypothetical"),
)
AFFIRMED, HISTORICAL, UNCERTAIN, UNLIKELY = range(4)
NEGATED, WITHDRAWN, FAMILY, REQUESTED, HYPOTHETICAL = range(4, len(ASSERTIONS))

HEDGED = ASSERTIONS[UNCERTAIN:NEGATED]
# These do not say that the patient has or had it.
NOT_FOUND = ASSERTIONS[NEGATED:]
