"""What trained models of every kind share: a header and plain arrays, kept in one zip file."""
