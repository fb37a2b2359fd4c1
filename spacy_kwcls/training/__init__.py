"""Training a pipeline in spaCy's loop: its corpora, schedule and messages."""
