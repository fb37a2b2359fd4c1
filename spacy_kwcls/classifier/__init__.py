"""The report classifier on strings and arrays: tasks, training step, joining, confidence."""
