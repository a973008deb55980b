"""Functions that prepare published rows. Each benchmark has its own module."""
