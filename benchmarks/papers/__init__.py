"""The three published systems, under their papers' protocols and ours."""
