"""Text, images, PDFs and HTML, turned into what a model can read."""
