"""The neural networks, their optimiser, and their wrappers for Thinc."""
