"""The project's glTF files: reading, importing, exporting and serving them."""
