"""What the product does, as modules of operations and services."""
