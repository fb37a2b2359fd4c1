"""Loading a pipeline, and the one way that reports go through it in bulk."""
