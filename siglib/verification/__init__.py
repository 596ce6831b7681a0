"""Is this signature genuine, and whose is it?"""
