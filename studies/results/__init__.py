"""Result pages, timelines and the figures on them."""
