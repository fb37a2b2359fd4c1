"""Text to words, and the privacy floor on words."""
