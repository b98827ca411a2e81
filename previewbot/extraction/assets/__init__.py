"""The pictures, icons, videos and colour that a page names."""
