"""Bringing a new scanner up: from its design and its devices to a calibrated rig."""
