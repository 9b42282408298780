"""What `init` asks, what each answer moves, and how the answers are saved."""
