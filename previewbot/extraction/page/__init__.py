"""One parsed page: its tags, structured data, layout and text, and the rule tables that read them."""
