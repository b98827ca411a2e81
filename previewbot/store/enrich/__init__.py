"""`previewbot enrich`: a user's table as the input of a crawl, with the store beside it."""
