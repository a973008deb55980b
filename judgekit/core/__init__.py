"""What every layer shares: errors, records, the table of answers and signatures."""
