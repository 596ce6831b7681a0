"""From a file or a page to the signatures on it: detecting them, and extracting them from what else is there."""
