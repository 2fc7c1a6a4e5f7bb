"""The fused model, its settings, and the diagnosis that it gives."""
