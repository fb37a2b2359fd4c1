"""Measures of a trained pipeline."""
