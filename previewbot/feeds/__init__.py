"""Durable output: feeds and image copies, on disk and in S3."""
