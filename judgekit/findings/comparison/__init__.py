"""Which system is better: rankings, paired tests and leaderboards."""
