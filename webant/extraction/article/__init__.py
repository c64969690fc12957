"""What `auto` reads from a page: its main content and what it says about itself."""
