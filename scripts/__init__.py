"""Steps of `project.yml` that make or prepare data."""
