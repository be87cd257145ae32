"""Text and tables as people and their documents get them."""
