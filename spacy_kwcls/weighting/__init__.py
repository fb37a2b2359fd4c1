"""Term weights and the caption graph, as scikit-learn estimators."""
