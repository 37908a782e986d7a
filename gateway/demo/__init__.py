"""Practice agents in a private tmux, for trying murmux with no account."""
