"""Alerts for a locked phone: ntfy and a plain webhook."""
