"""Accuracy and speed, measured on data that the caller supplies."""
