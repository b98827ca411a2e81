"""Why a page is not a preview, or where it leads instead."""
