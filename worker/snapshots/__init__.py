"""Outlines of pages: narrowing, comparing and searching them. Plain functions of plain data."""
