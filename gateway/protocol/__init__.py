"""Records, events and frames, which the server and its clients share."""
