"""Rays from anywhere to anywhere, for shadows and reflections."""
