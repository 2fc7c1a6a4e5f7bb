"""The pages, each with its layout beside its actions."""
