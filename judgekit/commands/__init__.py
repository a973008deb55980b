"""A function for each command. Only these see all of a command's options."""
