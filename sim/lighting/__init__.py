"""Lamps, their shadows and highlights, and the photograph of a scene under them."""
