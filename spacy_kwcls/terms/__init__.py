"""Terminology files to concepts and codes."""
