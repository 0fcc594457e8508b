"""A design that sliders change, and its figures. Nothing here knows of the page."""
