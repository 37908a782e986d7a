"""The shared desktop: who may use it, when, and what the wearer is told."""
