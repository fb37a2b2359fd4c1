"""Keyword-enhanced text classification for spaCy."""
