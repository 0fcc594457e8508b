"""A simulated twin of a real scan, and how near it comes to frames that it never saw."""
