"""From a text or a session's replies to speech."""
