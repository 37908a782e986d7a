"""The configuration file and its tables."""
