"""Events and decisions for another program: a page at a time, and only what has changed since it last asked."""
