"""Opening files: text, JSON and NPZ, the versions of their formats, and the times in them."""
