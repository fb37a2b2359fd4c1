"""Where keywords come from, and how they are sampled."""
