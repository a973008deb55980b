"""Models behind an API: requests, replies, errors, pace, prices and batches."""
