"""The presets. They are installed as `spacy_kwcls.configs`."""
