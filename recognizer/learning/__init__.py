"""The parts of classifiers that several methods use. None of them knows about scans."""
