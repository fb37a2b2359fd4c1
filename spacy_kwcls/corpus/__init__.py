"""Labelled reports: reading and storing them, splits, spaCy's examples, and F1."""
