"""glTF 2.0 in and out. It works on the raw JSON, so that what the scene does not understand is still kept."""
