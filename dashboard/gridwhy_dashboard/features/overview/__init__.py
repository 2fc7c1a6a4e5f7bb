"""The first page. It reads only what is stored, so that it waits for no engine."""
