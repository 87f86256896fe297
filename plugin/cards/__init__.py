"""What the user is told, and how it reaches them."""
