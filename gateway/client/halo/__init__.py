"""A bridge between Brilliant Labs Halo glasses, over Bluetooth, and the gateway's `/ws`."""
