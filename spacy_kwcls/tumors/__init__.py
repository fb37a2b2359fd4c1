"""From a reading to tumours: their names and sites, the rankers, and the screen."""
