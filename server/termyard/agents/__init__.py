"""All knowledge of particular agent CLIs: one backend each, and the code that they share."""
