"""Reads workbooks, documents and images."""
