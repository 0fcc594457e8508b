"""Commands that turn captures into surfaces, and measure them."""
