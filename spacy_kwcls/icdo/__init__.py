"""ICD-O-3, the code system of cancer registries: how codes are spelt, and how they relate."""
