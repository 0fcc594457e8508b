"""The tables that say who or what is scanned."""
