"""JavaScript and TypeScript in V8, with a process for each sandbox."""
