"""Who may reach the gateway, and how: tokens, pairing, addresses and certificates."""
