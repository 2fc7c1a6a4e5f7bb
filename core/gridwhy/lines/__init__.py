"""Line faults: recordings, features, sources and the fused model."""
