"""Gates: whether a score meets a requirement, and whether a system is no worse than another."""
