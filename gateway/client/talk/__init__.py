"""The client behind `murmux talk`: a computer's microphone, a level meter and the HUD."""
