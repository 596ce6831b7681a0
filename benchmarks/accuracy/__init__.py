"""How often the shipped models are right, on writers and pages that they were not fitted on."""
