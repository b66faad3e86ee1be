"""Who took part, what they were shown, and when."""
