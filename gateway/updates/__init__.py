"""What is worth telling the wearer, and in which words."""
