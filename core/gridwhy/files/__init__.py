"""Reading and writing files: tables, COMTRADE, archives and model bundles."""
