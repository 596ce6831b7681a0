"""The workspace of `siglib app --demo`."""
