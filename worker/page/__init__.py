"""What runs inside pages, and its typed facade.

The probe (`probe/`) runs in the page's own world, and follows what an action starts. The reader (`reader/`) runs in an
isolated world, and does all the rest.
"""
