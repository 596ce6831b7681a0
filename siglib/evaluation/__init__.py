"""Score arrays in, numbers out. A higher score always means more likely genuine."""
