"""Training the extractor's network on simulated photographs."""
