"""Putting tasks to models, in this process or on a Ray cluster, to get rows of answers."""
