"""Every feature through Python, the command and the page, at the usual size and at ten times that."""
