"""Readers of tables: CSV, workbooks, REDCap exports and label files."""
