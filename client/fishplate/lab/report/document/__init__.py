"""What every page is made of: markup, figures, and the one file that holds them."""
