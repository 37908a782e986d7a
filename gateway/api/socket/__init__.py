"""`/ws`: audio and gestures up, events and screens down."""
