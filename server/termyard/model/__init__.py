"""The data types that all other packages share."""
