"""Scans by rigs that have a stage, or several cameras."""
