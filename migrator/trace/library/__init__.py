"""What well-known functions and methods do with their arguments, for both queries."""
