"""The spaCy components, corpus reader and training hooks."""
