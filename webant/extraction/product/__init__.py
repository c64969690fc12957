"""What `auto` reads from a shop page: the product that it offers."""
