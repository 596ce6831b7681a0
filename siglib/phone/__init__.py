"""A server for the local network that shows a guest the pad, and hands what they sign to the dashboard."""
