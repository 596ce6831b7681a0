"""Offline signatures: from a picture to a centre line, its keypoints, and the cost of matching two."""
