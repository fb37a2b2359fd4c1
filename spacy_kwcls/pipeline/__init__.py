"""The spaCy components and tokenizer."""
