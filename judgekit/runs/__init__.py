"""A run: its rows, its scores and its folder."""
