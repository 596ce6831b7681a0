"""The tabs of How it works. Each has a module with a `show()`, loaded only when the tab is open."""
