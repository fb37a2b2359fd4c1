"""Tables in, predictions out, labels and splits."""
