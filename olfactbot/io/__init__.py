"""Opening files: JSON and NPZ within limits of size, and the versions of their formats."""
