"""The sections of the page about one run, and the geometry behind its diagrams."""
