"""The stock Even app's Terminal Mode, as third parties describe it. Not tried on hardware."""
