"""Text to words, stems and n-grams, and the privacy floor on them."""
