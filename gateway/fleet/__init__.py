"""The agents as the gateway sees them, with its own questions over theirs."""
