"""What the gateway remembers of one client, for each way of talking to it."""
