"""`judgekit score`. Start reading at `command.py`."""
