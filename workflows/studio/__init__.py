"""The studio: a page on loopback for designing a rig, or for watching one at work."""
