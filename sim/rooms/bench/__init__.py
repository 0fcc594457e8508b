"""A workbench at close range, with the things that people point a laser line at."""
