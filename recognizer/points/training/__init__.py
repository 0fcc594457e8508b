"""Training the points method, which starts in `fitting`. Using a model needs none of this."""
