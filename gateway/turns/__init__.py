"""From an utterance to its one outcome."""
