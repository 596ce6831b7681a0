"""Is this signature genuine, and whose is it?

`verifier.py` takes three steps: `scoring.py` measures, `deciding.py` applies the thresholds, and `explaining.py` puts
the outcome into words. `identification.py` ranks the people of a gallery.
"""
