class HudError(ValueError):
    """A limit or a device profile that nothing could be drawn with."""
