"""The project's levels and prefabs, kept in step with their files and the journal."""
