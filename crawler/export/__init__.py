"""Rows to files, in constant memory: JSON Lines, CSV, Parquet and a folder of Markdown."""
