"""Reading users' and other tools' files into a table of answers."""
