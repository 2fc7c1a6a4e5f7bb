"""The classifiers whose evidence is fused. Each is a frozen value that predicts with numpy alone."""
