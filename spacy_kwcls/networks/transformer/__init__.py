"""A pretrained transformer encoder in the CNN's place."""
