"""What every layer may use: errors, folders, clocks and background loops."""
