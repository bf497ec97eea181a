"""A step's result as typed records, and the renderers that turn it into a reply. Only they mask and cap."""
