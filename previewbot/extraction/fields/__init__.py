"""The text of a preview: title, description, author, date and whose page it is."""
