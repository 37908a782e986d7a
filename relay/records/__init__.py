"""What an agent's own files say, beside its screen. `reader.py` is all that an agent has to implement."""
