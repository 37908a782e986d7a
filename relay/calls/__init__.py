"""The call that a dialog asks leave for: what it would do, and whether it fits the dialog. Pure."""
