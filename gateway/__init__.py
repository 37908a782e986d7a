"""The murmux application: the only package that knows the others."""
