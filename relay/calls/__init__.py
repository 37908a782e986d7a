"""The call that a dialog asks leave for: read from records or the screen, and tied to the dialog. Pure."""
