"""Each pipeline adds one fact to a record, and a bad asset never costs the preview."""
