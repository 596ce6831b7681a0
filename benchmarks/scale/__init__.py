"""The product at sizes far past the usual."""
