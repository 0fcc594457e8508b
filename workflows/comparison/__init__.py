"""Measuring a scan: against a mesh, or as a body."""
