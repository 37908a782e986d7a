"""What each device shows: cards, their order, and the page it is on."""
