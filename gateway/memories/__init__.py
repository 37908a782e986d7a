"""The memory store in the gateway: what follows a note, and what the wearer can say to it."""
